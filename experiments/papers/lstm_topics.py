"""Whether an LSTM's encoding of a post helps the topic detector.

The detector reads terms, so an encoding is spelt as terms: each names the side of some random planes on which it
lies, and near encodings share them. K-means, told how many topics there are, judges the encodings without that step.
"""

import numpy as np
import torch
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score

import moodwire
from experiments.common import rows, table
from experiments.papers.baselines import UNKNOWN, Lstm, Words, fit, outputs
from moodwire.arrays import unit_rows
from moodwire.models.interface import encode_texts

_TERMS = 16
_PLANES_A_TERM = (6, 8, 10)  # the best counts, which favours the LSTM


def autoencoded(texts):
    """The last state of an LSTM that learns, on the stream itself, to recall the words that it has read."""
    torch.manual_seed(0)
    sentences = [text.split() for text in texts]
    numbering = Words(sentences, 5_000)
    posts, embedding = numbering(sentences), numbering.embedding()

    def recall_loss(logits, batch):
        wanted = torch.nn.utils.rnn.pad_sequence([posts[row] for row in batch], batch_first=True)
        return -logits.log_softmax(1).gather(1, wanted)[wanted > UNKNOWN].mean()

    network = fit(Lstm(embedding, 128, embedding.num_embeddings), [posts], recall_loss, 5, 8e-3)
    return outputs(network.encode, [posts])


def as_terms(encodings, planes_a_term):
    planes = np.random.default_rng(0).normal(size=(encodings.shape[1], _TERMS * planes_a_term))
    sides = ((encodings - encodings.mean(0)) @ planes > 0).reshape(len(encodings), _TERMS, -1)
    cells = sides @ (1 << np.arange(planes_a_term))
    return [" ".join(f"c{term:x}x{cell // 32:x}y{cell % 32:x}" for term, cell in enumerate(own)) for own in cells]


def encodings(data):
    analyzer, posts = moodwire.load(), rows(data, "topics-trec/all")
    texts, truth = [post["text"] for post in posts], [post["topic"] for post in posts]

    def detected(inputs):
        results = moodwire.Detection(analyzer, [moodwire.Post(text, lang="en") for text in inputs])
        return normalized_mutual_info_score(truth, [result["topic_id"] or 0 for result in results])

    def clustered(vectors):
        clusters = MiniBatchKMeans(len(set(truth)), batch_size=4_096, n_init=1, random_state=0)
        return normalized_mutual_info_score(truth, clusters.fit_predict(unit_rows(vectors - vectors.mean(0))))

    lsi = TruncatedSVD(128, random_state=0).fit_transform(TfidfVectorizer().fit_transform(texts))
    lines = [("TF-IDF terms (for k-means, through LSI)", detected(texts), "", clustered(lsi))]
    model = analyzer.router.first
    sentiment_states = model.read(encode_texts(model, texts, [None] * len(texts))).states
    for name, vectors in (("LSTM autoencoder", autoencoded(texts)), ("the shipped BiLSTM's state", sentiment_states)):
        spellings = [as_terms(vectors, planes) for planes in _PLANES_A_TERM]
        with_terms = (map(" ".join, zip(texts, codes, strict=True)) for codes in spellings)
        lines.append((name, max(map(detected, spellings)), max(map(detected, with_terms)), clustered(vectors)))
    table(("input", "NMI, our detector", "with the terms too", "k-means"), lines)
