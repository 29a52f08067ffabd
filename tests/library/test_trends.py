from random import Random

import pytest

from moodwire.posts.times import MINUTE
from moodwire.topics.learner import TopicLearner
from moodwire.topics.trends import MOST_TRENDING
from tests.support import chatter, english, saying


@pytest.fixture
def play(model):
    """Gives one learner its next thousand posts: so many on each subject, and the rest chatter."""
    learner, lexicon, rng = TopicLearner(), model.lexicon, Random(0)

    def batch(subjects, minutes=(0,) * 1000):
        posts = [text for words, count in subjects.items() for text in saying(words, count, lexicon, rng.random())]
        posts += chatter(1000 - len(posts), lexicon, rng.random())
        rng.shuffle(posts)
        return learner.learn(english(posts, lexicon), 0, [minute * MINUTE for minute in minutes])

    return batch


def trending(update):
    return {topic.name for topic in update.topics if topic.trending}


def test_a_standing_subject_neither_trends_nor_breaks_out(play):
    updates = [play({"zephyrine kometta": 60}) for _ in range(4)]
    assert updates[-1].topics
    assert not any(update.breakouts or trending(update) for update in updates)


def test_a_breakout_is_raised_once(play):
    play({}), play({})
    first, *later = (play({"zephyrine kometta": 150}) for _ in range(3))
    (breakout,) = first.breakouts
    assert breakout.topic_id == first.topics[0].id
    assert breakout.posts > 4 * breakout.expected
    assert not any(update.breakouts for update in later)


@pytest.mark.parametrize(
    ("minutes", "breakouts"),
    [(range(2000, 3000), 1), (range(1000), 0), (range(3000, 2000, -1), 0)],
    ids=["in time order", "the next brand's week", "newest first"],
)
def test_only_posts_in_time_order_break_out(play, minutes, breakouts):
    play({}, range(1000)), play({}, range(1000, 2000))
    assert len(play({"zephyrine kometta": 150}, minutes).breakouts) == breakouts


def test_a_small_new_topic_does_not_trend_beside_a_large_one(play):
    play({}), play({}), play({})
    update = play({"zephyrine kometta": 330, "vorlax dockstrike": 20})
    assert len(update.topics) == 2
    assert trending(update) == {"zephyrine kometta"}


def test_only_a_few_topics_trend(play):
    play({}), play({}), play({})
    assert len(trending(play({f"zephyr{n}x kometta{n}x": 50 for n in range(8)}))) == MOST_TRENDING
