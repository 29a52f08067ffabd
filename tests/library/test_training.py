import importlib.util
import json
from random import Random

import numpy as np
import pytest

import moodwire
from tests.support import EVERYDAY, require, run, write_lines


@pytest.fixture(autouse=True)
def _torch():
    require(importlib.util.find_spec("torch"), "training needs the `train` extra")


@pytest.mark.parametrize("layers", [1, 2])
def test_onnx_matches_torch(model, tmp_path, layers):
    from moodwire.models.bilstm.network import Network
    from moodwire.training.examples import Example, encode, smoothed
    from moodwire.training.export import read_network, write_network, write_onnx
    from moodwire.training.network import TopicAttentionLSTM
    from moodwire.training.settings import NetworkSize
    from moodwire.training.student import predict

    network = TopicAttentionLSTM(len(model.encoder.pieces), NetworkSize(8, 8, layers), emotions=True)
    network.embedding.reset_parameters()  # large enough to matter
    write_onnx(network, tmp_path / "network.onnx")
    write_network(network, tmp_path / "network.safetensors")
    examples = encode([Example(text, text.split()[1], smoothed(0)) for text in EVERYDAY[:40]], model)
    served = Network(tmp_path / "network.onnx", window=80)(examples.marked, examples.starts, examples.lengths)
    trained = predict(read_network(tmp_path / "network.safetensors"), examples)
    np.testing.assert_allclose(np.hstack([served.logits, served.emotions]), np.hstack(trained), atol=1e-4)


def test_a_shared_spelling_takes_its_lemma_from_the_language_that_uses_it_most():
    from moodwire.training.lemmas import lemmas_and_stop_words

    counts = {"vols": 2, "vol": 2, "été": 9, "ete": 1, "plans": 3, "plan": 3, "والفيلم": 1, "الفيلم": 2, "فيلم": 2}
    sentences = {"fr": [["vols", "vol", "été", "ete"]], "ar": [["والفيلم", "الفيلم", "فيلم", "plans"]]}
    lemmas, _ = lemmas_and_stop_words(counts, sentences)
    assert lemmas == {"vols": "vol", "ete": "été", "الفيلم": "فيلم", "والفيلم": "فيلم"}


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
