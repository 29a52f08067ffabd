"""Undoing what other programs did to a text. Clean text comes back as it is.

>>> repair("I donâ€™t like fish &amp; chips <U+0001F621>")
'I don’t like fish & chips 😡'
"""

import codecs
import html
import re
import unicodedata
from html.entities import html5

_MOST_ROUNDS = 8  # damage comes in layers, as in &amp;amp;
_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,30};)")
_PYTHON_ESCAPE = r"""\\(?:x[0-9a-f]{2}|[nrt\\'])"""
_PYTHON_BYTES = re.compile(rf"""b(['"])((?:(?!\1)[ -\[\]-~]|{_PYTHON_ESCAPE})*)\1""")
_R_BYTE = r"<(?:U\+00)?([89a-fA-F][0-9a-fA-F])>"
_R_BYTES = re.compile(f"(?:{_R_BYTE}){{2,}}")
_R_CHARACTER = re.compile(r"<U\+((?:000[0-9A-F])?[0-9A-F]{4}|1[0-9A-F]{4})>")

# What UTF-8's second and later bytes look like in Latin-1 and Windows-1252.
_CONTINUATION = "\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ"
# Asking ftfy costs as much as scoring, so it sees only texts with one of these signs.
_MOJIBAKE = re.compile(
    f"[\xc2-\xd6\xd8-\xf4][{_CONTINUATION}]|×[{_CONTINUATION}]×|Ã |[\x80-\x9f]"  # Latin-1 and Windows-1252
    "|‚[Äùú]|\uf8ffü|√[©®†°±≥∫≠º∂§ß£ü]|¬[£¥´ª∞]"  # Mac Roman
    "|вЂ|рџ|Р[°µѕЅёґєї»]|đź|ΓÇ|≡ƒ"  # Windows-1251, Windows-1250 and DOS
)
_ACCENTS = "\u0300-\u036f\u0653-\u0655\u3099\u309a\u1161-\u1175\u11a8-\u11c2"  # the last two are parts of Hangul
_DECOMPOSED = re.compile(f"[^{_ACCENTS}][{_ACCENTS}]{{1,4}}")
_SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")
# U+DC80 to U+DCFF carry a file's undecodable bytes, which are reported and not hidden.
_HALF_CHARACTER = re.compile("[\ud800-\udc7f\udd00-\udfff]")
_RARE_SIGNS = f"\x80-\x9fÃ‚\uf8ff√¬ЂџѕЅµ°ґєđΓ≡\ud800-\udfff{_ACCENTS}"
# It opens with one set of characters, which makes it quick; é and its like count only before a continuation.
_SUSPECT = re.compile(f"[\xc2-\xf4{_RARE_SIGNS}](?:(?<=[{_RARE_SIGNS}])|[{_CONTINUATION}])")

_BACKSLASHED = re.compile(r"(?:\\r)?\\n|\\u[0-9a-fA-F]{4}|\\U000[0-9a-fA-F]{5}")
_WINDOWS_PATH = re.compile(r"\b[A-Z]:\\[a-zA-Z]{2}|\\\\\w")


def repair(text: str) -> str:
    """Repairing the result again changes nothing."""
    has_markup = "&" in text or "<" in text or text[:2] in ("b'", 'b"')
    if not has_markup and (text.isascii() or not _SUSPECT.search(text)):
        return text
    for _ in range(_MOST_ROUNDS):
        repaired = _from_python_bytes(text)
        if "<" in repaired:
            repaired = _R_CHARACTER.sub(_r_character, _R_BYTES.sub(_r_bytes, repaired))
        if "&" in repaired:
            repaired = _ENTITY.sub(_entity, repaired)
        if not repaired.isascii() and _SUSPECT.search(repaired):
            repaired = _repair_characters(repaired)
        if repaired == text:
            break
        text = repaired
    return text


def has_backslash_escapes(text: str) -> bool:
    return bool(_BACKSLASHED.search(text)) and not _WINDOWS_PATH.search(text)


def undo_backslash_escapes(text: str) -> str:
    r"""For `\n` and `\u2019`. People also type these, so only a whole file can show that they are damage."""
    if "\\" not in text or not has_backslash_escapes(text):
        return text
    return _BACKSLASHED.sub(lambda escape: codecs.decode(escape[0], "unicode_escape"), text)


def span_as_sent(as_sent: str, repaired: str, start: int, end: int) -> tuple[int, int]:
    """Where a stretch of the repaired text was before the repair."""
    before, after = (list(re.finditer(r"\S+", text)) for text in (as_sent, repaired))
    word = repaired[start:end]
    if len(before) == len(after):
        place = next((index for index, token in enumerate(after) if token.end() > start), len(after) - 1)
        token = before[place]
        found = as_sent.find(word, token.start() + start - after[place].start(), token.end())
        return token.span() if found < 0 else (found, found + len(word))
    found = as_sent.find(word, start)  # a repair only shortens
    return (start, min(end, len(as_sent))) if found < 0 else (found, found + len(word))


def _from_python_bytes(text: str) -> str:
    if not (found := _PYTHON_BYTES.fullmatch(text)):
        return text
    return codecs.decode(found[2], "unicode_escape").encode("latin-1").decode(errors="replace")


def _r_character(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16))


def _r_bytes(run: re.Match[str]) -> str:
    try:
        return bytes.fromhex("".join(re.findall(_R_BYTE, run[0]))).decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return run[0]


def _entity(entity: re.Match[str]) -> str:
    name = entity[1]
    if not name.startswith("#"):
        return html5.get(name, f"&{name}")
    code = int(name[2:-1], 16) if name[1] in "xX" else int(name[1:-1])
    is_surrogate = 0xD800 <= code <= 0xDFFF  # some programs write an emoji as two entities
    return chr(code) if is_surrogate else html.unescape(f"&{name}")


def _repair_characters(text: str) -> str:
    text = _SURROGATE_PAIR.sub(lambda pair: pair[0].encode("utf-16", "surrogatepass").decode("utf-16"), text)
    text = _HALF_CHARACTER.sub("\ufffd", text)
    if _MOJIBAKE.search(text):
        import ftfy  # slow to import, and most runs never need it

        text = ftfy.fix_encoding(text, replace_lossy_sequences=False)
    # NFC of the whole would also swap clean characters, such as the ohm sign, for their twins.
    return _DECOMPOSED.sub(lambda letter: unicodedata.normalize("NFC", letter[0]), text)
