"""Fitting the BiLSTM to hard or soft labels, on a GPU if there is one."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from moodwire.arrays import Floats, Ints
from moodwire.training.batching import length_batches
from moodwire.training.examples import Encoded
from moodwire.training.network import TopicAttentionLSTM
from moodwire.training.runtime import console, device, progress
from moodwire.training.settings import Schedule

_UNKNOWN_PIECE = 1
_WARM_UP = 0.02
_PREDICTION_BATCH = 128


class _Batches:
    """Examples kept on the device, so that a step copies nothing to it but the numbers of its rows."""

    def __init__(self, data: Encoded) -> None:
        self._longest = data.lengths
        arrays = (data.marked, data.starts, data.lengths, data.targets, data.emotions, data.weights)
        self._marked, self._starts, self._lengths, *self._labels = (torch.from_numpy(a).to(device()) for a in arrays)

    def __getitem__(self, rows: Ints) -> tuple[Tensor, ...]:
        """The marked subwords by time and post, and each post's length, target, emotion and weight."""
        time = torch.arange(int(self._longest[rows].max()), device=device()).unsqueeze(1)
        chosen = torch.from_numpy(rows).to(device())
        lengths = self._lengths[chosen]
        is_text = time < lengths
        marked = self._marked[(self._starts[chosen] + time) * is_text] * is_text
        return marked, lengths, *(labels[chosen] for labels in self._labels)


class _Student(nn.Module):
    """Each embedding is its own part plus a shared projection of what is already known of the subword.

    The projection carries what common words teach over to the rare ones, and costs nothing once folded in.
    """

    def __init__(self, network: TopicAttentionLSTM, known: Floats, schedule: Schedule) -> None:
        super().__init__()
        self.network = network
        self.network.dropout.p = schedule.dropout
        self.known = nn.Buffer(torch.from_numpy(known).float(), persistent=False)
        self.projection = nn.Linear(known.shape[1], network.size.width, bias=False)
        nn.init.zeros_(self.projection.weight)  # so that a trained network starts out as it was
        self._schedule = schedule

    def forward(self, marked: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
        pieces = marked.long() // 2
        if self.training:
            hidden = torch.rand_like(pieces, dtype=torch.float32) < self._schedule.piece_dropout
            pieces = pieces.masked_fill(hidden, _UNKNOWN_PIECE)
        distinct, places = torch.unique(pieces, return_inverse=True)
        table = self.network.embedding(distinct) + self.projection(self.known[distinct])
        embedded = nn.functional.embedding(places, table)
        # One mask a post, shared over time: as good a regulariser for an LSTM, and far cheaper to draw.
        mask = nn.functional.dropout(torch.ones_like(embedded[:1]), self._schedule.embedding_dropout, self.training)
        return self.network.read(embedded * mask, marked, lengths)

    def loss(self, marked: Tensor, lengths: Tensor, targets: Tensor, emotions: Tensor, weights: Tensor) -> Tensor:
        logits, _, *emotion_logits = self(marked, lengths)
        loss = weighted_loss(logits, targets, weights)
        if emotion_logits:
            loss = loss + self._schedule.emotion_weight * weighted_loss(emotion_logits[0], emotions, weights)
        return loss


def weighted_loss(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """A target of all zeros, which stands for no label, adds nothing."""
    return (cross_entropy(logits, targets, reduction="none") * weights).mean()


def fit_network(
    network: TopicAttentionLSTM, known: Floats, train: Encoded, validation: Encoded, schedule: Schedule
) -> None:
    """Trains `network` in place. `known` has a row for each subword."""
    rng = np.random.default_rng(0)
    torch.set_float32_matmul_precision("high" if device().type == "cuda" else "highest")
    student = _Student(network, known, schedule).to(device())
    recurrent_weights = [*network.forwards.parameters(), *network.backwards.parameters()]
    optimiser = torch.optim.AdamW(
        student.parameters(), betas=(0.9, 0.99), weight_decay=schedule.weight_decay, fused=True
    )
    train_batches = _Batches(train)
    least_loss, best_weights = math.inf, None
    for epoch in range(schedule.epochs):
        drawn = np.flatnonzero(rng.random(len(train)) < train.chances)
        batches = length_batches(train.lengths[drawn], schedule.batch, rng)
        student.train()
        for step, batch in enumerate(progress(batches, f"BiLSTM, epoch {epoch + 1}/{schedule.epochs}")):
            done = (epoch + (step + 1) / len(batches)) / schedule.epochs
            optimiser.param_groups[0]["lr"] = schedule.rate * min(done / _WARM_UP, 0.5 + 0.5 * math.cos(math.pi * done))
            torch.autograd.backward(student.loss(*train_batches[drawn[batch]]))
            nn.utils.clip_grad_norm_(recurrent_weights, 1.0)
            optimiser.step()
            optimiser.zero_grad()
        loss = _validation_loss(student, validation, schedule.batch)
        console.log(f"epoch {epoch + 1}: validation loss {loss:.4f}")
        if schedule.keep_best and loss < least_loss:
            least_loss = loss
            best_weights = {name: value.clone() for name, value in student.state_dict().items()}
    if best_weights:
        student.load_state_dict(best_weights)
    with torch.no_grad():
        network.embedding.weight += student.projection(student.known)
    network.cpu().eval()


@torch.no_grad()
def _validation_loss(student: _Student, data: Encoded, batch: int) -> float:
    student.eval()
    batches, total = _Batches(data), 0.0
    for rows in length_batches(data.lengths, max(batch, _PREDICTION_BATCH), np.random.default_rng(0)):
        marked, lengths, targets, _, weights = batches[rows]
        total += len(rows) * weighted_loss(student(marked, lengths)[0], targets, weights).item()
    return total / len(data)


@torch.no_grad()
def predict(network: TopicAttentionLSTM, data: Encoded) -> tuple[Floats, Floats]:
    """A trained network's logits for each example, and its emotions' logits (zeros, if it has none)."""
    network.to(device()).eval()
    batches = _Batches(data)
    logits, emotions = np.zeros_like(data.targets), np.zeros_like(data.emotions)
    for rows in length_batches(data.lengths, _PREDICTION_BATCH, np.random.default_rng(0)):
        marked, lengths, *_ = batches[rows]
        outputs = network.read(network.embedding(marked // 2), marked, lengths)
        logits[rows] = outputs[0].cpu().numpy()
        if network.emotion is not None:
            emotions[rows] = outputs[2].cpu().numpy()
    network.cpu()
    return logits, emotions
