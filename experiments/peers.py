"""Other sentiment tools, each as a function from texts to probabilities."""

import os
import re
import tempfile
from pathlib import Path

import numpy as np

from experiments.common import CACHE, labelled


def vader():
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    polarity = SentimentIntensityAnalyzer().polarity_scores

    def predict(texts):
        compound = np.array([polarity(text)["compound"] for text in texts])
        return np.stack([0.3 - compound, np.full(len(texts), 0.35), 0.3 + compound], 1).clip(0)  # its own ±0.05 rule

    return predict


def fasttext_bigrams(data: Path):
    """Trained on TweetEval with the classes balanced by repetition."""
    import fasttext

    def spaced(text):
        return " ".join(re.findall(r"\w+|[^\w\s]", text.lower()))

    train = labelled(data, "tweeteval/train")
    counts, rng = np.bincount([row.label for row in train]), np.random.default_rng(0)
    weights = np.array([1 / counts[row.label] for row in train])
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        drawn = rng.choice(len(train), 3 * len(train), p=weights / weights.sum())
        file.writelines(f"__label__{train[i].label} {spaced(train[i].text)}\n" for i in drawn)
        file.flush()
        model = fasttext.train_supervised(
            file.name, wordNgrams=2, epoch=1, lr=0.25, dim=50, bucket=500_000, thread=1, verbose=0
        )

    def predict(texts):
        labels, chances = model.predict([spaced(text) for text in texts], k=3)
        return np.take_along_axis(np.array(chances), np.argsort(labels, 1), 1)

    return predict


def distilbert_int8():
    """The SST-2 model, which has no neutral class. Needs the `train` extra."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read on import
    import onnxruntime
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    from moodwire.arrays import softmax
    from moodwire.training.onnx_export import export_onnx

    name, path = "distilbert/distilbert-base-uncased-finetuned-sst-2-english", CACHE / "distilbert.int8.onnx"
    tokenizer = AutoTokenizer.from_pretrained(name)
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            example = tokenizer(["a b c", "a"], padding=True, return_tensors="pt")
            inputs = {key: (example[key], ("post", "time")) for key in ("input_ids", "attention_mask")}
            with torch.no_grad():
                export_onnx(
                    AutoModelForSequenceClassification.from_pretrained(name), inputs, ["logits"], Path(folder, "m")
                )
            quantize_dynamic(Path(folder, "m"), path, ["MatMul"], per_channel=True, reduce_range=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)

    def predict(texts):
        chances, order = np.zeros((len(texts), 3)), np.argsort([len(text) for text in texts])
        for batch in np.array_split(order, -(-len(texts) // 16)):
            encoded = tokenizer([texts[i] for i in batch], padding=True, truncation=True, return_tensors="np")
            chances[batch, ::2] = softmax(
                session.run(None, {k: encoded[k] for k in ("input_ids", "attention_mask")})[0]
            )
        return chances

    return predict
