"""A stream in seven languages, with the shipped models."""

from random import Random

import pytest

import moodwire
from moodwire.learning.labels import Label
from moodwire.learning.learner import HeadLearner
from moodwire.models.router import Router
from moodwire.posts.labels import POSITIVE
from moodwire.topics.learner import TopicLearner
from moodwire.topics.phrases import PhraseCounts, distinctive
from moodwire.topics.state import TopicState
from tests.support import chatter

COMPLAINTS = {
    "en": "I hate the iPhone, it is a terrible phone",
    "es": "Odio el iPhone, es un teléfono horrible",
    "pt": "Odeio o iPhone, é um celular horrível",
    "fr": "Je déteste l'iPhone, c'est un téléphone horrible",
    "de": "Ich hasse das iPhone, es ist ein schreckliches Handy",
    "it": "Sono stufo dell'iPhone, è un telefono orribile",
    "ar": "أكره التعامل بالآيفون، جهاز سيء جدا",
}
SPANISH_WORDS = """gente casa vida mundo amigos noche semana trabajo familia ganas cosas gracias verdad tiempo feliz
    año mañana personas ciudad dinero escuela comida tarde música madre agua calle problema historia corazón""".split()


def spanish_chatter(count, seed=0):
    rng = Random(seed)
    return ["la {} de los {} es para el {} y con {}".format(*rng.sample(SPANISH_WORDS, 4)) for _ in range(count)]


def groups(router, **texts):
    pairs = [(text, language) for language, own in texts.items() for text in own]
    return router.grouped(*zip(*pairs, strict=True))


def test_each_post_is_read_in_its_own_language(analyzer):
    results = analyzer.score(COMPLAINTS.values())
    assert [(result["lang"], result["label"]) for result in results] == [(code, "negative") for code in COMPLAINTS]


def test_a_result_does_not_depend_on_the_languages_beside_it(analyzer):
    posts = [*COMPLAINTS.values(), "Wat een slechte klantenservice", ""]
    assert analyzer.score(posts) == [analyzer.score([post])[0] for post in posts]


def test_the_second_model_is_loaded_by_the_first_post_that_needs_it():
    router = Router.open()
    analyzer = moodwire.Analyzer(router, ["iPhone"])
    list(moodwire.Detection(analyzer, ["Real Madrid!!", "Sunset @ Los Angeles", "Wat een slechte service", ""]))
    assert len(router.loaded) == 1
    analyzer.score([COMPLAINTS["es"]])
    assert len(router.loaded) == 2


def test_one_model_alone_skips_the_other_languages(router):
    alone = moodwire.load(router.cards[0].folder)
    assert [result.get("skipped") for result in alone.score(COMPLAINTS.values())] == [None, *["language"] * 6]


def test_a_watch_term_has_its_posts_in_every_language(router):
    results = moodwire.Analyzer(router, ["iPhone=ايفون"]).score(COMPLAINTS.values())
    verdicts = [[(verdict["topic"], verdict["label"]) for verdict in result["targets"]] for result in results]
    assert verdicts == [[("iPhone", "negative")]] * len(COMPLAINTS)


def test_a_spanish_correction_leaves_english_results_untouched(analyzer):
    english = [COMPLAINTS["en"], "This iPhone is horrible"]
    before = analyzer.score(english)
    model = analyzer.router.model(analyzer.router.card_for("es").fingerprint)
    learner = HeadLearner(model)
    learner.learn([Label("1", COMPLAINTS["es"], None, POSITIVE)])
    analyzer.scorer.heads[model.card.fingerprint] = learner.head()
    assert analyzer.score([COMPLAINTS["es"]])[0]["label"] == "positive"
    assert analyzer.score(english) == before


@pytest.mark.parametrize(
    ("language", "frame"),
    [
        ("es", "de en {} la que por los {} para con una"),
        ("pt", "de em {} não que pra os {} com uma você"),
        ("fr", "de la {} c'est pas pour les {} dans une qu'il"),
        ("de", "der die {} und nicht für das {} mit einem auch"),
        ("it", "di che {} non per della {} con una sono"),
        ("ar", "في من {} على هذا التي {} مع عن اللي"),
    ],
)
def test_stop_words_found_no_topic(router, language, frame):
    posts = [frame.format(f"a{n}x", f"b{n}x") for n in range(200)]
    assert not TopicLearner().learn(groups(router, **{language: posts})).topics


def test_a_subject_makes_one_topic_across_languages(analyzer):
    rng = Random(0)
    frames = ("the zephyrine kometta is over my {} tonight", "el zephyrine kometta pasa por la {} esta noche")
    words = ("house city street school garden river".split(), SPANISH_WORDS)
    posts = [frame.format(word) for frame, own in zip(frames, words, strict=True) for word in rng.sample(own, 6)]
    results = list(moodwire.Detection(analyzer, posts))
    assert {(result["lang"], result["topic_id"]) for result in results} == {("en", 1), ("es", 1)}


def test_news_in_a_small_language_is_not_drowned_by_a_large_one(router, model):
    news = [f"{text} terremoto tsunami" for text in spanish_chatter(8)]
    everything = groups(router, en=chatter(2500, model.lexicon), es=news + spanish_chatter(40, 1))
    assert any("terremoto" in topic.name for topic in TopicLearner().learn(everything).topics)


def test_a_word_is_judged_by_its_own_language_after_a_restart(router):
    learner = TopicLearner()
    learner.learn(groups(router, es=spanish_chatter(50)))
    space = TopicState.from_bytes(learner.state.to_bytes(), router.first.lexicon).space
    (spanish,) = groups(router, es=[""])
    assert space.usual[space.slots["gente"]] == pytest.approx(spanish.lexicon.usual_share("gente"))


def test_complaints_are_not_the_everyday_words_of_the_angrier_language(router):
    complaints = [f"{text} atención al cliente" for text in spanish_chatter(40)] + spanish_chatter(160, 1)
    english = [f"a lovely day number{n}" for n in range(2000)]
    inside = PhraseCounts(groups(router, es=complaints))
    outside = PhraseCounts(groups(router, es=spanish_chatter(200, 2), en=english))
    assert [inside.spelling(phrase) for phrase in distinctive(inside, outside, 1)] == ["atención al cliente"]
