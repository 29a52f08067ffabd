"""Makes the table by which a post's language is told: `python -m recipes.word_frequencies`.

The frequencies are those of wordfreq (Robyn Speer, CC BY-SA 4.0), which counts tweets among its sources.
Words are filed by the scanner's keys, so run this again after any change to how text is folded or cut.
"""

from collections import defaultdict

from wordfreq import get_frequency_dict

from moodwire.text.cleaning import Kind, plain_cleaner
from moodwire.text.word_frequencies import SHIPPED_FILE, WordFrequencies

LANGUAGES = "en es pt fr de it ar ca nl tr id fil sv da nb fi is pl cs sk sl sh ro hu lt lv vi fa ur".split()
PLATFORM_CODES = {"fil": "tl", "nb": "no", "sh": "hr"}
RAREST_WORD = 3e-6
RAREST_ENGLISH_WORD = 2e-7  # so that it knows the foreign names that English posts are full of


def key_frequencies(language: str) -> dict[str, float]:
    """Spellings that fold to one key pool their frequencies."""
    wordlist, rarest = ("large", RAREST_ENGLISH_WORD) if language == "en" else ("small", RAREST_WORD)
    listed = get_frequency_dict(language, wordlist)
    pooled: dict[str, float] = defaultdict(float)
    for units, frequency in zip(plain_cleaner().units(list(listed)), listed.values(), strict=True):
        for unit in units:
            if unit.kind is Kind.WORD:
                pooled[unit.key] += frequency
    return {key: frequency for key, frequency in pooled.items() if frequency >= rarest}


if __name__ == "__main__":
    lists = {PLATFORM_CODES.get(language, language): key_frequencies(language) for language in LANGUAGES}
    SHIPPED_FILE.write_bytes(WordFrequencies.of(lists).to_bytes())
