"""The papers' networks that the product has no use for, and one loop to train them."""

from collections import Counter

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from moodwire.training.batching import length_batches

PADDING, UNKNOWN = 0, 1


class Words:
    """Numbers for the commonest words, and an embedding table that starts from Word2vec if given."""

    def __init__(self, sentences, most=30_000, word2vec=None, width=64):
        common = Counter(word for sentence in sentences for word in sentence).most_common(most)
        self._numbers = {word: number for number, (word, _) in enumerate(common, 2)}
        self._word2vec, self._width = word2vec, word2vec.vector_size if word2vec else width

    def __call__(self, sentences, longest=200):
        """Keeps a long text's end, where a review gives its verdict."""
        return [torch.tensor([self._numbers.get(w, UNKNOWN) for w in s[-longest:]] or [UNKNOWN]) for s in sentences]

    def embedding(self):
        table = nn.Embedding(len(self._numbers) + 2, self._width, PADDING)
        table.weight.data *= 0.1
        if self._word2vec:
            known = [word for word in self._numbers if word in self._word2vec]
            vectors = self._word2vec[known] - self._word2vec[known].mean(0)
            table.weight.data[[self._numbers[word] for word in known]] = torch.from_numpy(0.4 * vectors / vectors.std())
        return table


def average(embedded, words):
    real = (words != PADDING).unsqueeze(2)
    return (embedded * real).sum(1) / real.sum(1)


class FeedForward(nn.Module):
    """An embedding, global average pooling and six dense layers."""

    def __init__(self, embedding):
        super().__init__()
        self.embedding, widths = embedding, (embedding.embedding_dim, 64, 64, 32, 32, 16)
        hidden = [layer for a, b in zip(widths, widths[1:], strict=False) for layer in (nn.Linear(a, b), nn.ReLU())]  # noqa: RUF007
        self.dense = nn.Sequential(nn.Dropout(0.3), *hidden, nn.Linear(widths[-1], 2))

    def forward(self, words):
        return self.dense(average(self.embedding(words), words))


class Lstm(nn.Module):
    def __init__(self, embedding, hidden, outputs=2):
        super().__init__()
        self.embedding, self.dropout = embedding, nn.Dropout(0.3)
        self.lstm, self.output = nn.LSTM(embedding.embedding_dim, hidden, batch_first=True), nn.Linear(hidden, outputs)
        self.lstm.bias_hh_l0.data[hidden : 2 * hidden] = 1  # the forget gates start open

    def states(self, words):
        return self.lstm(self.dropout(self.embedding(words)))[0]

    def encode(self, words):
        return self.states(words)[torch.arange(len(words)), (words != PADDING).sum(1) - 1]

    def forward(self, words):
        return self.output(self.encode(words))


class CnnLstm(Lstm):
    """In the paper's order: the convolution reads the LSTM's states."""

    def __init__(self, embedding, hidden):
        super().__init__(embedding, hidden)
        self.convolution = nn.Conv1d(hidden, hidden, 3, padding=1)

    def encode(self, words):
        real = (words != PADDING).unsqueeze(1)
        return (self.convolution(self.states(words).transpose(1, 2) * real).relu() * real).amax(2)


class AttentionLstm(nn.Module):
    """The topic's embedding is joined to each word, and to each state when the states are weighed."""

    def __init__(self, embedding, hidden, *, sees_topic):
        super().__init__()
        width, self.sees_topic = embedding.embedding_dim, sees_topic
        self.embedding, self.dropout = embedding.requires_grad_(False), nn.Dropout(0.3)
        self.lstm = nn.LSTM(2 * width, hidden, batch_first=True)
        self.attention = nn.Sequential(nn.Linear(hidden + width, 64), nn.Tanh(), nn.Linear(64, 1))
        self.output = nn.Linear(hidden, 2)

    def forward(self, words, topics):
        topic = (average(self.embedding(topics), topics) * self.sees_topic).unsqueeze(1).expand(-1, words.shape[1], -1)
        states, _ = self.lstm(self.dropout(torch.cat([self.embedding(words), topic], 2)))
        weights = self.attention(torch.cat([states, topic], 2)).masked_fill((words == PADDING).unsqueeze(2), -1e4)
        return self.output(self.dropout((weights.softmax(1) * states).sum(1)))


def _batches(inputs, size, rng):
    for rows in length_batches([len(words) for words in inputs[0]], size, rng):
        yield rows, [pad_sequence([column[row] for row in rows], batch_first=True) for column in inputs]


def fit(network, inputs, loss, epochs, rate=2e-3):
    """`inputs` has a list of sequences for each argument of the network; `loss` takes its output and the rows."""
    optimiser, rng = torch.optim.Adam(network.parameters(), fused=True), np.random.default_rng(torch.initial_seed())
    network.train()
    for epoch in range(epochs):
        batches = list(_batches(inputs, 64, rng))
        for step, (rows, batch) in enumerate(batches):
            optimiser.param_groups[0]["lr"] = rate * (1 - (epoch + step / len(batches)) / epochs)
            loss(network(*batch), rows).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
    return network.eval()


def class_loss(labels, *, balanced=False):
    labels = torch.as_tensor(labels, dtype=torch.int64)
    weights = 1 / labels.bincount().float() if balanced else None
    return lambda logits, rows: nn.functional.cross_entropy(logits, labels[rows], weights)


@torch.no_grad()
def outputs(function, inputs):
    rows, values = zip(*((r, function(*b)) for r, b in _batches(inputs, 256, np.random.default_rng(0))), strict=True)
    return torch.cat(values).numpy()[np.concatenate(rows).argsort()]
