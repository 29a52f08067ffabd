import pytest

from moodwire.topics.learner import TopicLearner
from moodwire.topics.naming import without_words
from tests.support import chatter, english, saying


def topics_of(phrase, lexicon):
    return TopicLearner().learn(english(saying(phrase, 40, lexicon) + chatter(300, lexicon), lexicon)).topics


@pytest.mark.parametrize("phrase", ["Hurricane Zelmira", "Battle of Vorlax", "#ZQWflood", "iZorb recall"])
def test_a_name_is_spelt_and_ordered_as_its_posts_have_it(model, phrase):
    assert [topic.name for topic in topics_of(phrase, model.lexicon)] == [phrase]


def test_no_scrap_of_a_hashtag_is_shown(model):
    (topic,) = topics_of("#ZQWflood", model.lexicon)
    assert topic.terms[0] == "zqwflood"
    assert {"zq", "wflood"}.isdisjoint(topic.terms)


def test_swearing_and_filler_found_no_topic(model):
    assert topics_of("fucking bullshit smh tbh #FuckThis", model.lexicon) == []


def test_swearing_is_no_part_of_a_name(model):
    (topic,) = topics_of("fucking Zelmira shitshow", model.lexicon)
    assert topic.name == "Zelmira"
    assert {"fucking", "shitshow"}.isdisjoint(topic.terms)


@pytest.mark.parametrize(
    ("name", "word", "left"),
    [
        ("Hurricane Zelmira", "zelmira", "Hurricane"),
        ("Zélmira, storm", "zelmira", "storm"),
        ("#PrayForZelmira, storm", "zelmira", "storm"),
        ("Zelmira's party", "zelmira", "party"),
        ("party", "art", "party"),
    ],
)
def test_an_erased_word_leaves_a_name(name, word, left):
    assert without_words(name, {word}) == left
