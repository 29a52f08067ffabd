"""Fine-tuning a teacher on people's labels."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from moodwire.posts.labels import CLASSES
from moodwire.training.batching import length_batches
from moodwire.training.runtime import device, progress
from recipes.corpus import Document, labelled_documents, read_rows
from recipes.teachers.network import ALL_EMOTIONS, Teacher, fast_arithmetic
from recipes.teachers.plans import ENGLISH_TEACHER, TeacherPlan
from recipes.teachers.reader import Reader

_WARM_UP = 0.06
# The teacher labels as the annotators of these sets do.
_STANDARD_SETS = ("semeval17", "semeval13", "semeval-", "tweeteval", "umsab")
_CORRECTION_SCALE = 0.3


def training_documents(data: Path, plan: TeacherPlan) -> list[Document]:
    documents, _ = labelled_documents(data, plan.labelled_sets)
    if plan.english_texts:
        english, _ = labelled_documents(data, ENGLISH_TEACHER.labelled_sets)
        documents += Random(0).sample(english, min(len(english), plan.english_texts))
    for name in plan.emotion_sets:
        rows = read_rows(data / name / "train.jsonl.gz")
        documents += [Document(row["text"], name, emotions=row["labels"]) for row in rows]
    return documents + [document for document in documents if document.source in plan.read_twice]


class _SetHabits(nn.Module):
    """What is peculiar to each labelled set, added to the logits in training so that the teacher need not learn it.

    Each set has its own class shares, and most draw the line around "neutral" in their own place.
    """

    def __init__(self, documents: Sequence[Document], width: int) -> None:
        super().__init__()
        self.numbers = {name: number for number, name in enumerate(sorted({d.source for d in documents}))}
        counts = torch.ones(len(self.numbers), len(CLASSES))
        for document in documents:
            for label in document.labels.values():
                counts[self.numbers[document.source], label] += 1
        self.log_shares = nn.Buffer((counts / counts.sum(1, keepdim=True)).log())
        scales = [0 if name.startswith(_STANDARD_SETS) else _CORRECTION_SCALE for name in self.numbers]
        self.scales = nn.Buffer(torch.tensor(scales))
        self.corrections = nn.Parameter(torch.zeros(len(self.numbers), len(CLASSES), width))

    def forward(self, sets: Tensor, states: Tensor) -> Tensor:
        corrections = torch.einsum("qcw,qw->qc", self.corrections[sets], states)
        return self.log_shares[sets] + self.scales[sets, None] * corrections


def fine_tune(teacher: Teacher, reader: Reader, documents: Sequence[Document], plan: TeacherPlan) -> None:
    habits = _SetHabits(documents, teacher.width).to(device())
    teacher.to(device()).train()
    learnt = [parameter for parameter in (*teacher.parameters(), *habits.parameters()) if parameter.requires_grad]
    optimiser = torch.optim.AdamW(learnt, betas=(0.9, 0.98), eps=1e-6, fused=True)

    readings = [reader(document.text, list(document.labels)) for document in documents]
    lengths, rng = [len(reading.ids) for reading in readings], np.random.default_rng(0)
    batches = [batch for _ in range(plan.epochs) for batch in length_batches(lengths, plan.batch, rng)]
    for step, batch in enumerate(progress(batches, "Fine-tuning")):
        done = (step + 0.5) / len(batches)
        optimiser.param_groups[0]["lr"] = plan.peak_rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        inputs = reader.collate([readings[index] for index in batch], device())
        with fast_arithmetic():
            loss = _loss(teacher, habits, inputs, [documents[index] for index in batch])
        torch.autograd.backward(loss)
        if nn.utils.clip_grad_norm_(learnt, 1.0).isfinite():  # one bad step would spoil every weight
            optimiser.step()
        optimiser.zero_grad()
    teacher.eval()


def _loss(teacher: Teacher, habits: _SetHabits, inputs: dict[str, Tensor], documents: Sequence[Document]) -> Tensor:
    logits, states, emotion_logits = teacher(**inputs)
    asked = [(habits.numbers[d.source], label) for d in documents for label in d.labels.values()]
    sets, labels = torch.tensor(asked, dtype=torch.int64, device=device()).view(-1, 2).T
    sentiment_loss = cross_entropy(logits + habits(sets, states), labels, reduction="sum")

    has_emotions = torch.tensor([document.emotions is not None for document in documents], device=device())
    felt = [[float(name in (document.emotions or ())) for name in ALL_EMOTIONS] for document in documents]
    emotion_losses = binary_cross_entropy_with_logits(
        emotion_logits, torch.tensor(felt, device=device()), reduction="none"
    )
    return (sentiment_loss + emotion_losses[has_emotions].sum()) / len(documents)
