"""Fitting the BiLSTM to hard or soft labels."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from moodwire.arrays import Floats, Ints
from moodwire.models.bilstm.network import padded
from moodwire.training.batching import length_batches
from moodwire.training.examples import Encoded
from moodwire.training.network import TopicAttentionLSTM
from moodwire.training.runtime import console, device, progress

_UNKNOWN_PIECE = 1
_PIECE_DROPOUT = 0.03


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    rate: float
    embedding_dropout: float
    keep_best: bool  # the epoch with the least validation loss, rather than the last


class _Student(nn.Module):
    """Each embedding is its own part plus a shared projection of what is already known of the subword.

    The projection carries what common words teach over to the rare ones, and costs nothing once folded in.
    """

    def __init__(self, network: TopicAttentionLSTM, known: Floats, dropout: float) -> None:
        super().__init__()
        self.network = network
        self.known = nn.Buffer(torch.from_numpy(known).float())
        self.projection = nn.Linear(known.shape[1], network.embedding.embedding_dim, bias=False)
        nn.init.zeros_(self.projection.weight)  # so that a trained network starts out as it was
        self.dropout = dropout

    def forward(self, marked: Tensor, lengths: Tensor) -> Tensor:
        pieces = marked.long() // 2
        if self.training:
            pieces = pieces.masked_fill(torch.rand_like(pieces, dtype=torch.float32) < _PIECE_DROPOUT, _UNKNOWN_PIECE)
        distinct, places = torch.unique(pieces, return_inverse=True)
        table = self.network.embedding(distinct) + self.projection(self.known[distinct])
        embedded = nn.functional.embedding(places, table)
        # One mask a post, shared over time: as good a regulariser for an LSTM, and far cheaper to draw.
        embedded = embedded * nn.functional.dropout(torch.ones_like(embedded[:1]), self.dropout, self.training)
        return self.network.read(embedded, marked, lengths)[0]

    def logits(self, data: Encoded, rows: Ints) -> Tensor:
        inputs = padded(data.marked, data.starts[rows], data.lengths[rows])
        logits: Tensor = self(**{name: torch.from_numpy(array).to(device()) for name, array in inputs.items()})
        return logits


def weighted_loss(logits: Tensor, data: Encoded, rows: Ints) -> Tensor:
    targets, weights = (torch.from_numpy(array[rows]).to(logits.device) for array in (data.targets, data.weights))
    return (cross_entropy(logits, targets, reduction="none") * weights).mean()


def fit_network(
    network: TopicAttentionLSTM, known: Floats, train: Encoded, validation: Encoded, schedule: Schedule
) -> Floats:
    """Trains `network` in place, and gives its logits on the validation examples."""
    rng = np.random.default_rng(0)
    student = _Student(network, known, schedule.embedding_dropout).to(device())
    optimiser = torch.optim.AdamW(student.parameters(), betas=(0.9, 0.99), weight_decay=0.03, fused=True)
    best: tuple[float, Floats, dict[str, Tensor]] | None = None
    for epoch in range(schedule.epochs):
        drawn = np.flatnonzero(rng.random(len(train)) < train.chances)
        batches = length_batches(train.lengths[drawn], schedule.batch, rng)
        student.train()
        for step, batch in enumerate(progress(batches, f"BiLSTM, epoch {epoch + 1}/{schedule.epochs}")):
            done = (epoch + (step + 1) / len(batches)) / schedule.epochs
            optimiser.param_groups[0]["lr"] = schedule.rate * min(done / 0.02, 0.5 + 0.5 * math.cos(math.pi * done))
            torch.autograd.backward(weighted_loss(student.logits(train, drawn[batch]), train, drawn[batch]))
            nn.utils.clip_grad_norm_([*network.forwards.parameters(), *network.backwards.parameters()], 1.0)
            optimiser.step()
            optimiser.zero_grad()
        logits = _predict(student, validation)
        loss = weighted_loss(torch.from_numpy(logits), validation, np.arange(len(validation))).item()
        console.log(f"epoch {epoch + 1}: validation loss {loss:.4f}")
        if best is None or loss < best[0] or not schedule.keep_best:
            best = (loss, logits, {name: value.clone() for name, value in student.state_dict().items()})
    if best is None:
        raise ValueError("training takes at least one epoch")
    student.load_state_dict(best[2])
    with torch.no_grad():
        network.embedding.weight += student.projection(student.known)
    network.cpu().eval()
    return best[1]


@torch.no_grad()
def _predict(student: _Student, data: Encoded) -> Floats:
    student.eval()
    logits = np.zeros_like(data.targets)
    for rows in length_batches(data.lengths, 128, np.random.default_rng(0)):
        logits[rows] = student.logits(data, rows).cpu().numpy()
    return logits
