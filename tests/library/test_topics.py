from random import Random

import numpy as np
import pytest

from moodwire import Detection
from moodwire.alerts.turns import find_turns
from moodwire.posts.times import DAY, MINUTE
from moodwire.topics.learner import MOST_TOPICS, TopicLearner
from moodwire.topics.lsi import DIMENSIONS
from moodwire.topics.phrases import PhraseCounts, distinctive
from moodwire.topics.state import TopicState
from moodwire.topics.term_space import SLOTS
from tests.support import about, chatter, english

COMET, STRIKE = "zephyrine kometta skyglint", "vorlax dockstrike harbourmen"


@pytest.fixture
def lexicon(model):
    return model.lexicon


def assigned(learner, lexicon, texts):
    return learner.state.index().assign(lexicon, lexicon.words(texts))


def test_a_subject_in_new_words_at_two_percent_is_a_trending_topic(lexicon):
    learner = TopicLearner()
    for second in range(8):
        assert not learner.learn(english(chatter(1000, lexicon, second), lexicon), 1000).topics
    (topic,) = learner.learn(english(chatter(980, lexicon, 9) + about(COMET, 20, lexicon), lexicon), 1000).topics
    assert set(topic.terms[:3]) == set(COMET.split())
    assert topic.trending
    assert set(assigned(learner, lexicon, about(COMET, 50, lexicon, 1))) == {topic.id}
    assert assigned(learner, lexicon, chatter(500, lexicon, 99)).count(None) > 495


def test_a_trickle_makes_a_topic_too(lexicon):
    learner, posts = TopicLearner(), chatter(24, lexicon) + about(COMET, 12, lexicon)
    Random(0).shuffle(posts)
    live = [topic for post in posts for topic in learner.learn(english([post], lexicon), 1000).topics][-1]
    assert set(live.name.replace(",", "").split()) <= set(COMET.split())
    assert len(learner.state.topics) == 1


def test_copies_do_not_make_a_topic(lexicon):
    copies = [f"Win a free zorblax phone, click the link today @user{n} https://x.co/{n} q{n}z" for n in range(1000)]
    assert not TopicLearner().learn(english(copies + chatter(300, lexicon), lexicon)).topics


def test_topics_merge_into_the_older_and_fade(lexicon):
    learner = TopicLearner()
    first, second = learner.learn(
        english(about(COMET, 30, lexicon) + about(STRIKE, 20, lexicon, 1) + chatter(500, lexicon), lexicon)
    ).topics
    merges = {}
    for seed in range(2, 6):
        merges |= learner.learn(
            english(about(f"{COMET} {STRIKE}", 100, lexicon, seed) + chatter(500, lexicon, seed), lexicon)
        ).merges
    assert merges[second.id] == first.id
    (faded,) = learner.learn([], 3 * DAY).topics
    assert (faded.id, faded.live, learner.state.topics) == (first.id, False, [])


def test_ids_outlast_a_restart(lexicon):
    learner = TopicLearner()
    (comet,) = learner.learn(english(about(COMET, 30, lexicon) + chatter(500, lexicon), lexicon)).topics
    resumed = TopicLearner(TopicState.from_bytes(learner.state.to_bytes(), lexicon))
    topics = resumed.learn(
        english(about(COMET, 30, lexicon, 1) + about(STRIKE, 30, lexicon, 2) + chatter(500, lexicon, 3), lexicon)
    ).topics
    assert [(topic.id, topic.terms[0] in COMET) for topic in topics] == [(comet.id, True), (comet.id + 1, False)]


def test_an_endless_vocabulary_stays_bounded(lexicon):
    learner = TopicLearner()
    for step in range(8):
        subjects = [text for n in range(100) for text in about(f"a{step}x{n} b{step}x{n}", 6, lexicon, step * 100 + n)]
        learner.learn(
            english(subjects + [" ".join(f"w{step}n{n}i{i}" for i in range(10)) for n in range(400)], lexicon)
        )
    assert len(learner.state.space.slots) == SLOTS
    assert len(learner.state.topics) == MOST_TOPICS
    assert learner.lsi.basis.shape == (SLOTS, DIMENSIONS)


def test_detection_is_repeatable_and_changes_no_verdict(analyzer, lexicon):
    posts = chatter(1500, lexicon) + about(COMET, 60, lexicon) + about(STRIKE, 40, lexicon, 1)
    Random(0).shuffle(posts)
    results = list(detection := Detection(analyzer, posts))
    assert results == list(Detection(analyzer, posts))
    assert [topic["count"] for topic in detection.topics] == pytest.approx([60, 40], abs=3)
    verdicts = [(result["topic"], result["label"]) for result in results]
    assert verdicts == [(None, result["label"]) for result in analyzer.score(posts)]


def test_a_word_of_one_post_is_neither_shown_nor_saved(lexicon):
    learner = TopicLearner()
    (topic,) = learner.learn(
        english([*about(COMET, 6, lexicon), f"{COMET} quorvexian", *chatter(100, lexicon)], lexicon)
    ).topics
    assert "quorvexian" not in topic.terms
    assert b"quorvexian" not in learner.state.to_bytes()


def test_a_forgotten_word_leaves_its_topic_and_the_snapshot(lexicon):
    learner = TopicLearner()
    learner.learn(english(about(COMET, 30, lexicon) + chatter(500, lexicon), lexicon))
    learner.forget({"kometta"})
    (topic,) = learner.learn([]).topics
    assert set(topic.terms[:2]) == {"zephyrine", "skyglint"}
    assert "kometta" not in topic.name
    assert b"kometta" not in learner.state.to_bytes()


def test_distinctive_phrases(lexicon):
    complaints = [f"{text} lost luggage" for text in chatter(60, lexicon)] + [
        f"{t} delayed" for t in chatter(30, lexicon, 1)
    ]
    inside, outside = (
        PhraseCounts(english(complaints, lexicon)),
        PhraseCounts(english(chatter(500, lexicon, 2), lexicon)),
    )
    assert [inside.spelling(phrase) for phrase in distinctive(inside, outside, 2)] == [
        "lost luggage",
        "delayed",
    ]


@pytest.mark.parametrize("rate", [0.5, 5, 500])
def test_one_turn_raises_one_alert_and_noise_none(rate):
    rng, minutes = np.random.default_rng(0), np.arange(5 * 1440) * MINUTE
    totals, share = rng.poisson(rate, len(minutes)), np.full(len(minutes), 0.3)
    assert find_turns(minutes, rng.binomial(totals, share), totals, 0) == []
    share[4000:4180] = 0.8
    (turn,) = find_turns(minutes, rng.binomial(totals, share), totals, 0)
    assert 4000 < turn.until / MINUTE <= 4120
    assert turn.share >= turn.baseline + 0.15
