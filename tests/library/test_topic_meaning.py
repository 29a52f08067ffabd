"""What the word vectors and LSI do for topics. Each test fails if its part is switched off."""

from random import Random

import numpy as np
import pytest

import moodwire
from moodwire.text.word_table import build_table, keys_of, short_hash
from moodwire.topics.learner import TopicLearner
from moodwire.topics.lsi import OnlineLsi
from moodwire.topics.state import TopicState
from moodwire.topics.terms import slots_of, terms_of
from tests.support import chatter, english, saying


@pytest.fixture
def lexicon(model):
    return model.lexicon


def learnt(lexicon, *batches):
    learner = TopicLearner()
    for seed, texts in enumerate(batches):
        posts = texts + chatter(400, lexicon, seed)
        Random(seed).shuffle(posts)
        learner.learn(english(posts, lexicon))
    return learner


def assigned(learner, lexicon, *texts):
    return learner.state.index().assign(lexicon, lexicon.words(texts))


@pytest.mark.parametrize(
    ("language", "word"),
    [
        ("en", "flood"),
        ("es", "lluvia"),
        ("pt", "chuva"),
        ("fr", "pluie"),
        ("de", "regen"),
        ("it", "pioggia"),
        ("ar", "مطر"),
    ],
)
def test_a_word_lies_near_its_meaning_in_english(analyzer, lexicon, language, word):
    (group,) = analyzer.router.grouped([word], [language])
    (vector,) = group.lexicon.vectors(group.lexicon.words([word]))
    others = ["football", "rain", "election", "music", "money", "doctor"]
    assert others[(lexicon.vectors(lexicon.words(others)) @ vector).argmax()] == "rain"


def test_vectors_merge_topics_that_are_named_by_synonyms(lexicon):
    subjects = ("luggage quillix vantrel zorblat", "baggage vorlax kometta zorblat", "senate brantor skyglint zorblat")
    texts = [text for seed, words in enumerate(subjects) for text in saying(words, 8, lexicon, seed)]
    luggage, baggage, senate = assigned(learnt(lexicon, texts, []), lexicon, *subjects)
    assert luggage == baggage != senate


def test_vectors_choose_between_topics_that_share_a_posts_only_known_word(lexicon):
    texts = saying("volcano eruption zorblat", 20, lexicon) + saying("senate ballot zorblat", 20, lexicon, 1)
    learner = learnt(lexicon, texts)
    volcano, senate = assigned(learner, lexicon, "volcano eruption", "senate ballot")
    assert volcano != senate
    assert assigned(learner, lexicon, "zorblat lava magma", "zorblat congress voters") == [volcano, senate]


def test_lsi_merges_topics_whose_words_the_stream_uses_together(lexicon):
    """The words are invented, so they have no vectors."""
    first, second = "zephyrine kometta", "vorlax dockstrike"
    apart = saying(first, 100, lexicon) + saying(second, 100, lexicon, 1)
    together = saying(f"{first} {second}", 50, lexicon, 2)
    assert assigned(learnt(lexicon, apart, apart), lexicon, first, second) in ([1, 2], [2, 1])
    assert assigned(learnt(lexicon, apart, together + chatter(300, lexicon, 7)), lexicon, first, second) == [1, 1]


def test_lsi_is_the_same_after_a_restart_but_for_slots_that_changed_hands(lexicon):
    learner = learnt(lexicon, saying("zephyrine kometta", 60, lexicon))
    saved, before = learner.lsi.to_bytes(learner.state.space), learner.lsi.term_vectors()
    kept, erased = (learner.state.space.slots[term] for term in ("zephyrine", "kometta"))
    learner.forget({"kometta"})

    state = TopicState.from_bytes(learner.state.to_bytes(), lexicon)
    resumed = TopicLearner(state, OnlineLsi.from_bytes(saved, state.space))
    np.testing.assert_allclose(resumed.lsi.term_vectors()[kept], before[kept], atol=0.02)
    assert before[erased].any() and not resumed.lsi.term_vectors()[erased].any()
    resumed.learn(english(chatter(600, lexicon, 5), lexicon))
    assert resumed.lsi.posts > learner.lsi.posts


def test_lsi_is_repeatable(lexicon):
    first, second = (learnt(lexicon, []).lsi.basis for _ in range(2))
    np.testing.assert_array_equal(first, second)


def test_floods_in_two_places_are_two_topics(lexicon):
    subjects = ("flood levee ohio", "flood levee bangladesh")
    learner = learnt(lexicon, saying(subjects[0], 60, lexicon), saying(subjects[1], 60, lexicon, 1), [])
    assert assigned(learner, lexicon, *subjects) == [1, 2]


def test_a_place_alone_joins_no_topic(lexicon):
    learner = learnt(lexicon, saying("flood levee ohio", 60, lexicon))
    assert assigned(learner, lexicon, "Ohio", "Ohio levee") == [None, 1]


def test_places_can_be_a_subject(lexicon):
    assert assigned(learnt(lexicon, saying("Peru Chile", 60, lexicon)), lexicon, "Peru and Chile") == [1]


def test_the_stream_and_the_learner_find_the_same_terms(lexicon):
    texts = [
        "",
        "#",
        "# a b",
        "#YYCflood #COflood flood floods",
        "#BigStorm2024 $ABC @someone",
        "storm #storm #a_b",
        "#no",
    ]
    found = terms_of(texts, lexicon, "en")
    terms = sorted({term for own in found for term in own})
    numbers = np.arange(len(terms))
    slots, offsets = slots_of(lexicon.words(texts), build_table(short_hash(keys_of(terms)), numbers, numbers, numbers))
    assert [own.tolist() for own in np.split(slots, offsets[1:-1])] == [list(map(terms.index, own)) for own in found]
    assert set(found[3]) == {"yycflood", "coflood", "flood"}


def test_a_model_with_vectors_of_its_own_still_gives_topics(lexicon):
    analyzer = moodwire.load()
    vocabulary = analyzer.router.first.lexicon.vocabulary
    vocabulary.in_shared_space, vocabulary.vectors = False, vocabulary.vectors[:, :64].copy()
    list(detection := moodwire.Detection(analyzer, saying("volcano eruption", 30, lexicon) + chatter(300, lexicon)))
    assert [topic["name"] for topic in detection.topics] == ["volcano eruption"]
