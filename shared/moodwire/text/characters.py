"""Folding the many ways to write a character into one."""

import html
import re
import unicodedata

_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]{2,8});")
_APOSTROPHES = str.maketrans(dict.fromkeys("`´‘’‛ʼ′", "'") | dict.fromkeys("“”„«»", '"') | {"–": "-", "—": "-"})
_DROPPED = re.compile(
    "\u200d[\u2640\u2642]"  # the gender of an emoji
    "|[\U0001f3fb-\U0001f3ff"  # skin tones
    "\ufe00-\ufe0f\u20e3\U000e0020-\U000e007f"  # variation selectors, keycaps and flag tags
    "\u0300-\u036f"  # accents
    "\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufffd]"  # what does not show
)
# Unicode's reordering of a run of combining marks is quadratic, so long text is normalised in slices.
_SLICE = 256


def fold(text: str) -> str:
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text)
    if text.isascii():
        return text.replace("`", "'")
    text = text.translate(_APOSTROPHES).replace("™", " ")
    return "".join(
        unicodedata.normalize("NFC", _DROPPED.sub("", unicodedata.normalize("NFKD", text[at : at + _SLICE])))
        for at in range(0, len(text), _SLICE)
    )
