"""Lemmas and stop words for a vocabulary of one language or several, from spaCy's tables."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from itertools import chain

from gensim.parsing.preprocessing import STOPWORDS as GENSIM_STOP_WORDS
from spacy.lookups import load_lookups

from moodwire.text.characters import fold, key_letters

_WITH_LEMMAS = ("en", "es", "pt", "fr", "de", "it")
# A table has one lemma a spelling, so the noun "governo" gets the far rarer verb "governare".
_LEAST_LEMMA_TO_WORD_RATIO = 0.2
_CLEARLY_COMMONER = 3
_ARABIC_PREFIXES = ("وال", "بال", "فال", "كال", "لل", "ال", "و", "ب", "ل", "ف")
_SHORTEST_ARABIC_STEM = 3

# What tweets add to each language's stop words. Only these languages have any.
_CHAT_WORDS = {
    "en": """rt via im ive ill id u ur ya yall amp lol lmao omg haha gonna wanna gotta got gt lt http https htt don
        didn doesn isn dont youre thats ok okay oh yeah yes hey hi like thing""",
    "es": "jaja jajaja jajajaja jeje xd pq xq tb tmb pa ke vía hola pues",
    "pt": "pra pro pras pros vc vcs pq tb tbm tá tô ta to né aí lá já kk kkk rs mt mto cê eu há",
    "fr": "mdr ptdr jsp pq pk tt ya ptn bah ouais oui non faut faire être rien trop bien ça",
    "de": "mal halt ne nen hab gibts eh",
    "it": "ahah ahahah xke xché cmq nn",
    "ar": """اللي الي انا انت مش ايه ده دي عشان علي يا ولا وما ومن وفي وهو لكن هه
        وش ليش شو هيك مو كده كدا ليه فين دا بقى يعني احنا انتي انتو عليك فيك لي لك والله او ان اذا وانا وانت""",
}
# spaCy lists these, but a post can be about them.
_NOT_STOP_WORDS = {
    "es": "acuerdo cuenta embargo",
    "pt": "apoio caminho conselho direita grupo povo sistema",
    "it": "casa citta città consiglio futuro governo gruppo lavoro marche ministro mondo nazionale paese uomo vita",
}


def lemmas_and_stop_words(
    counts: Mapping[str, int], sentences: Mapping[str, Sequence[list[str]]]
) -> tuple[dict[str, str], frozenset[str]]:
    """`sentences` are by language. A spelling that languages share takes its lemma from the one that uses it most."""
    rates = {language: _word_rates(own) for language, own in sentences.items()}
    homes = {word: max(rates, key=lambda language: rates[language].get(word, 0)) for word in counts}

    lemmas: dict[str, str] = {}
    stop_words: set[str] = set()
    for language in sentences:
        own_words = [word for word in counts if homes[word] == language]
        lemmas |= _lemmas(own_words, language, counts)
        # "war" is a stop word in German. It would be none if another language here used it far more.
        stop_words |= {
            word
            for word in _stop_words(language)
            if word not in homes or rates[homes[word]].get(word, 0) <= _CLEARLY_COMMONER * rates[language].get(word, 0)
        }
    if stop_words:  # tweets in every language have some English in them
        stop_words |= _stop_words("en")
    return lemmas, frozenset(stop_words)


def _word_rates(sentences: Sequence[list[str]]) -> dict[str, float]:
    return {word: count / len(sentences) for word, count in Counter(chain.from_iterable(sentences)).items()}


def _lemmas(words: Sequence[str], language: str, counts: Mapping[str, int]) -> dict[str, str]:
    """For the words that are not their own lemma."""
    lemmas: dict[str, str] = {}
    if language in _WITH_LEMMAS:
        lemmas = _looked_up(words, language, counts)
    elif language == "ar":
        lemmas = _without_arabic_prefixes(words, counts)
    usual = _usual_spellings(words, counts)
    found = {word: lemmas.get(word, word) for word in words}
    found = {word: lemmas.get(usual[lemma], usual[lemma]) if lemma in usual else lemma for word, lemma in found.items()}
    return {word: lemma for word, lemma in found.items() if lemma != word}


def _usual_spellings(words: Sequence[str], counts: Mapping[str, int]) -> dict[str, str]:
    """For "ecologie", the far commoner "écologie". Two spellings that are both common are two words."""
    letters = key_letters().tolist()
    keys = {word: word.translate(letters) for word in words}
    commonest = {keys[word]: word for word in sorted(words, key=counts.__getitem__)}
    usual = {word: commonest[keys[word]] for word in words}
    return {word: other for word, other in usual.items() if counts[other] >= _CLEARLY_COMMONER * counts[word]}


def _looked_up(words: Sequence[str], language: str, counts: Mapping[str, int]) -> dict[str, str]:
    look_up = _lemma_table(language)
    least_ratio = 0 if language == "en" else _LEAST_LEMMA_TO_WORD_RATIO
    pairs = ((word, look_up(word)) for word in words)
    return {word: lemma for word, lemma in pairs if lemma != word and counts.get(lemma, 0) > least_ratio * counts[word]}


def _without_arabic_prefixes(words: Sequence[str], counts: Mapping[str, int]) -> dict[str, str]:
    """spaCy has no Arabic lemmas. Arabic joins "and", "the" and some prepositions to the next word."""
    lemmas: dict[str, str] = {}
    for word in sorted(words, key=len):  # a stem's own lemma is settled first
        for prefix in _ARABIC_PREFIXES:
            stem = word.removeprefix(prefix)
            # A single letter may well be the word's own, so it goes only if the word is commoner without it.
            least_count = counts[word] if len(prefix) == 1 else 0
            if stem != word and len(stem) >= _SHORTEST_ARABIC_STEM and counts.get(stem, 0) > least_count:
                lemmas[word] = lemmas.get(stem, stem)
                break
    return lemmas


def _lemma_table(language: str) -> Callable[[str], str]:
    table = load_lookups(language, ["lemma_lookup"]).get_table("lemma_lookup")

    def look_up(word: str) -> str:
        found = table.get(word.capitalize()) if language == "de" else None  # German nouns have a capital
        found = found or table.get(word, word)
        return str(found[0] if isinstance(found, list) else found).lower()  # the French table has lists

    return look_up


def _stop_words(language: str) -> set[str]:
    if language not in _CHAT_WORDS:
        return set()
    listed = {fold(word) for word in import_module(f"spacy.lang.{language}.stop_words").STOP_WORDS}
    if language == "en":  # gensim's list drops words that are what a post is about; spaCy's agrees on the rest
        listed &= GENSIM_STOP_WORDS
    words = (listed | set(_CHAT_WORDS[language].split())) - set(_NOT_STOP_WORDS.get(language, "").split())
    letters = key_letters().tolist()
    return words | {word.translate(letters) for word in words}
