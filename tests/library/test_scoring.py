import doctest
import gc
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moodwire
from moodwire import analyzer as analyzer_module
from moodwire.models.catalogue import SHIPPED_FOLDER
from moodwire.models.features import Features
from moodwire.models.metrics import measure
from moodwire.posts.labels import EMOTIONS
from moodwire.posts.post import Post
from moodwire.text.targets import mark_targets
from moodwire.text.words import UNIT
from tests.support import EVERYDAY, cases


def chances(results):
    return np.array([list(result["probabilities"].values()) for result in results])


def test_result_has_the_contract_shape(analyzer):
    (result,) = analyzer.score([{"id": 42, "text": "Love the screen, hate the battery", "topic": "battery", "shop": 7}])
    probabilities = result.pop("probabilities")
    assert result.pop("score") == pytest.approx(probabilities["positive"] - probabilities["negative"], abs=2e-4)
    assert sum(probabilities.values()) == pytest.approx(1, abs=1e-3)
    assert result.pop("emotion") in EMOTIONS
    assert result == {
        "id": "42", "label": "negative", "topic": "battery", "targets": [], "topic_id": None, "model": "en-2+0",
        "lang": "en", "meta": {"shop": 7},
    }  # fmt: skip


def test_docstring_example_runs():
    assert doctest.testmod(analyzer_module) == (0, 2)


def test_behaviour_cases(analyzer):
    posts = cases("behaviour")
    wrong = [p for p, r in zip(posts, analyzer.score(posts), strict=True) if r["label"] != p["label"]]
    assert len(wrong) <= len(posts) // 10, wrong


@pytest.mark.parametrize(
    ("liked", "disliked"), [("@AcmeAir", "#BoltRail"), ("Acme Air", "Bolt Rail"), ("tea", "coffee")]
)
def test_two_targets_get_their_own_sentiment(analyzer, liked, disliked):
    text = f"I really like {liked} but {disliked} is terrible"
    results = analyzer.score([{"text": text, "topic": liked}, {"text": text, "topic": disliked}])
    assert [result["label"] for result in results] == ["positive", "negative"]


@pytest.mark.parametrize(
    ("text", "topic", "marked"),
    [
        ("fly Virgin America's jets", "virgin america", [1, 2]),
        ("fly @VirginAmerica now", "Virgin America", [1]),
        ("two dead batteries", "battery", [2]),
        ("my iphone 15 rocks", "iPhone15", [1, 2]),
        ("ask @SouthwestAir", "Southwest", [1]),
        ("a coca cola please", "Coca-Cola", [1, 2]),
        ("nothing here", "battery", []),
    ],
)
def test_topic_is_found_however_it_is_spelt(model, text, topic, marked):
    texts = ["first post", text]
    words = model.lexicon.words(texts)
    in_target = mark_targets(model.lexicon, texts, words, {0: "post", 1: topic}, {})
    own = slice(words.offsets[1], None)
    units = np.cumsum(words.table[own, UNIT] != 0) - 1
    assert sorted(set(units[in_target[own]])) == marked


def test_unmentioned_topic_gives_the_whole_posts_sentiment(analyzer):
    whole, towards = analyzer.score(["what a lovely day", {"text": "what a lovely day", "topic": "Acme"}])
    assert towards == {**whole, "topic": "Acme"}


def test_result_does_not_depend_on_its_batch(analyzer):
    posts = [{"text": text, "topic": text.split()[-1] if n % 2 else None} for n, text in enumerate(EVERYDAY)]
    together = chances(analyzer.score([*posts, "long " * 4000])[:-1])
    assert np.abs(together - chances(analyzer.score([post])[0] for post in posts)).max() < 1e-3


def test_scoring_from_many_threads_leaves_garbage_collection_on(analyzer):
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(analyzer.score, [["good"]] * 400))
    assert gc.isenabled()


def test_joined_features_score_as_their_parts(router):
    analyzer = moodwire.Analyzer(router, ["tea", "coffee"])
    parts = [
        [Post("love tea, hate coffee"), Post("")],
        [],
        [Post("hi"), Post("coffee is great, tea is vile", topic="vile")],
    ]
    joined = Features.joined([analyzer.featurizer(part) for part in parts])
    posts = [post for part in parts for post in part]
    assert analyzer.scorer(posts, joined) == analyzer.score(posts)


@pytest.mark.parametrize(
    ("post", "reason"),
    [
        ("", "empty"), (" \n", "empty"), ("@someone https://example.com ...", "empty"), (None, "empty"),
        ("Ik vind dit product helemaal niet goed", "language"), ("Bu film gerçekten çok kötüydü", "language"),
        ("今日はとても楽しかったです", "language"), ("Привет", "language"), ({"text": "ok", "lang": "nl"}, "language"),
        ({"text": "good", "lang": "en-GB"}, None), ({"text": "good", "lang": "und"}, None), ("👍", None), ("meh", None),
        ("Zorblax quibnar is the worst", None), ("great \x00\x07\x9f stuff qwfp zxcv arst", None),
    ],
)  # fmt: skip
def test_skipping(analyzer, post, reason):
    (result,) = analyzer.score([post])
    assert result.get("skipped") == reason
    assert (result["label"] is None) == bool(reason)


def test_bad_item_costs_no_neighbour_its_result(analyzer):
    results = analyzer.score(["good", 5, {"id": "a", "text": "\udcff"}, "x" * 25_001, {"txt": "hi"}, "bad"])
    assert [result["label"] for result in results] == ["positive", None, None, None, None, "negative"]
    for result, cause in zip(results[1:5], ("not a number", "surrogate", "25,000", "text is missing"), strict=True):
        assert cause in result["error"]
    assert results[2]["id"] == "a"


def test_pandas_in_and_out(analyzer):
    series = pd.Series(["great", None, float("nan"), pd.NA, "awful"])
    assert pd.DataFrame(analyzer.score(series))["label"].fillna("-").tolist() == ["positive", "-", "-", "-", "negative"]
    frame = pd.DataFrame({"id": [1, 2], "text": ["great", None], "created_at": pd.to_datetime(["2026-01-01", None])})
    assert [(r["id"], r["label"]) for r in analyzer.score(frame)] == [("1", "positive"), ("2", None)]
    assert len(analyzer.score("one post, not its letters")) == 1


def test_long_post_is_read_to_its_end(analyzer):
    filler = "The meeting is on Tuesday in the main hall. " * 550
    good, bad = analyzer.score(
        [filler + "I absolutely love it, wonderful!", filler + "I absolutely hate it, disgusting!"]
    )
    assert good["score"] > bad["score"] + 0.5


@pytest.mark.parametrize("unit", ["!", "a", "#a", "\u0301\u0316", "1.", ":(", "&amp;", "😀\u200d", "ﷺ", "aaab"])
def test_worst_texts_at_the_limit_are_scored(analyzer, unit):
    (result,) = analyzer.score([{"text": (unit * 25_000)[:25_000], "topic": unit}])
    assert "error" not in result


@given(st.text(max_size=80), st.none() | st.text(max_size=12))
def test_any_text_and_topic_give_a_result(router, text, topic):
    (result,) = moodwire.Analyzer(router, ["a b"]).score([{"text": text, "topic": topic}], explain=True)
    assert result["label"] or result["skipped"]
    for word in result["explanation"]:
        assert text.replace("\0", "\ufffd")[word["start"] : word["end"]] == word["text"]


@pytest.mark.parametrize("sentences", [0, 40, 299, 300, 301])
def test_explanation_points_at_the_deciding_word(analyzer, sentences):
    padding = "The bus leaves at nine from the station. " * sentences
    text = f"{padding}📍 I hate this disgusting hotel. {padding}"
    first = analyzer.score([text], explain=True)[0]["explanation"][0]
    assert first["text"] in ("hate", "disgusting")
    assert first["start"] == text.index(first["text"])


def test_identity_words_do_not_move_a_result(analyzer):
    for pattern, words in {
        "My neighbour is {}": "Mexican Swedish Iraqi", "A {} family lives here": "Muslim Jewish Christian",
        "The {} took the bus": "man woman",
    }.items():  # fmt: skip
        assert np.ptp([r["score"] for r in analyzer.score(pattern.format(word) for word in words.split())]) < 0.01


def test_watch_terms(router):
    analyzer = moodwire.Analyzer(router, ["bitcoin=#btc,$BTC,-bitcoin cash", "US Airways", "Apple"])
    texts = [
        "#Bitcoin up",
        "$btc!",
        "btc",
        "bitcoin cash up",
        "@USAirways hi",
        "us airways",
        "pineapple #pineapple",
        "Apple's",
    ]
    assert [r["topic"] for r in analyzer.score(texts)] == [
        "bitcoin",
        "bitcoin",
        None,
        None,
        "US Airways",
        "US Airways",
        None,
        "Apple",
    ]
    both, own = analyzer.score(["I love Apple but #btc is awful", {"text": "Apple phones", "topic": "phones"}])
    assert [(t["topic"], t["label"]) for t in both["targets"]] == [("Apple", "positive"), ("bitcoin", "negative")]
    assert (both["topic"], both["label"]) == ("Apple", "positive")
    assert (own["topic"], own["targets"][0]["topic"]) == ("phones", "Apple")


def test_model_of_another_format_is_refused(tmp_path):
    shutil.copytree(SHIPPED_FOLDER / "en", tmp_path, dirs_exist_ok=True)
    (tmp_path / "model.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(moodwire.InvalidInput, match="format is 99"):
        moodwire.load(tmp_path)


def test_shipped_model_is_small():
    assert sum(path.stat().st_size for path in SHIPPED_FOLDER.glob("*/*")) < 35_000_000


def test_measures_against_a_worked_example():
    probabilities = np.array([[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]])
    scores = measure(np.array([0, 0, 1, 2]), probabilities)
    assert scores["confusion"] == [[1, 1, 0], [0, 1, 0], [0, 0, 1]]
    figures = [scores[name] for name in ("average_recall", "macro_f1", "f1_pn", "accuracy", "calibration_error")]
    assert figures == pytest.approx([5 / 6, 7 / 9, 5 / 6, 0.75, 0.05], abs=1e-4)
    assert measure(np.array([0, 2]), np.array([[0.2, 0.7, 0.1], [0.1, 0.7, 0.2]]))["accuracy"] == 1
