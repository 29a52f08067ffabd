import importlib.util
import json
from random import Random

import numpy as np
import pytest

import moodwire
from tests.support import EVERYDAY, cases, require, run, write_lines


@pytest.fixture(autouse=True)
def _torch():
    require(importlib.util.find_spec("torch"), "training needs the `train` extra")


def test_onnx_matches_torch(model):
    import torch

    from moodwire.arrays import offsets_of
    from moodwire.models.bilstm.network import padded
    from moodwire.models.interface import encode_texts
    from moodwire.training.export import read_network

    encoded = encode_texts(model, EVERYDAY[:40], [text.split()[1] for text in EVERYDAY[:40]])
    offsets, network = offsets_of(encoded["lengths"]), read_network(model.card.folder).eval()
    served, _ = model.network(encoded["marked"], offsets)
    inputs = padded(encoded["marked"], offsets[:-1], encoded["lengths"])
    marked, lengths = map(torch.from_numpy, inputs.values())
    assert (
        np.abs(network.read(network.embedding(marked // 2), marked, lengths)[0].detach().numpy() - served).max() < 1e-4
    )


def test_no_written_sentence_is_a_behaviour_case():
    from moodwire.training.corpus import identity
    from moodwire.training.exercises import Exercises

    assert not {identity(e.text) for e in Exercises().written(20_000)} & (
        {identity(c["text"]) for c in cases("behaviour")} - {""}
    )


def test_train_from_the_shipped_model_with_topics(tmp_path):
    rng, things = Random(0), "shares bonds gold oil wheat copper silver rice".split()
    rows = []
    for _ in range(150):
        up, down = rng.sample(things, 2)
        text = " and ".join(rng.sample([f"{up} went zibbering", f"{down} went frobbing"], 2))
        rows += [{"text": text, "topic": up, "label": "bullish"}, {"text": text, "topic": down, "label": "bearish"}]
    file = write_lines(tmp_path / "rows.jsonl", rows)
    run("train", file, "--output", tmp_path / "markets", "--epochs", 12)
    assert json.loads(run("evaluate", file, "--json", "--model", tmp_path / "markets").stdout)["accuracy"] > 0.9
    (result,) = moodwire.load(tmp_path / "markets").score(["I love this"])
    assert (result["label"], result["probabilities"]["neutral"], result["model"]) == ("positive", 0, "markets+0")
    assert "already exists" in run("train", file, "--output", tmp_path / "markets", check=False).stderr


def test_train_chinese_from_a_word2vec_file(tmp_path):
    from moodwire.learning.labels import Label
    from moodwire.learning.learner import HeadLearner

    rng, things = Random(0), "房间 早餐 服务 位置 味道 价格 环境 外卖".split()
    opinions = {"1": "不错 满意 干净 喜欢".split(), "0": "糟糕 失望 难吃 差劲".split()}
    lines = [
        f"{a}和{b}都很{word},{label}"
        for label, words in opinions.items()
        for word in words
        for a in things
        for b in things
    ]
    (tmp_path / "rows.csv").write_text("review,label\n" + "\n".join(lines), encoding="gb18030")
    words = [*things, *opinions["0"], *opinions["1"]]
    vectors = "".join(f"{word} {' '.join(str(rng.random()) for _ in range(8))}\n" for word in words)
    (tmp_path / "vectors.txt").write_text(f"{len(words)} 8\n{vectors}", encoding="utf-8")
    run(
        "train",
        tmp_path / "rows.csv",
        "--labels",
        "negative,positive",
        "--word2vec",
        tmp_path / "vectors.txt",
        "--output",
        tmp_path / "zh",
    )
    analyzer = moodwire.load(tmp_path / "zh")
    results = analyzer.score(
        ["早餐很不错", "房间很糟糕", "This sentence is written in plain English, as you can see"], explain=True
    )
    assert [result["label"] for result in results] == ["positive", "negative", None]
    assert results[0]["explanation"][0]["text"] == "不错"
    learner = HeadLearner(analyzer.router.first)
    learner.learn([Label("1", "早餐很不错", None, 2)])
    assert learner.head().progress.learnt == 1
