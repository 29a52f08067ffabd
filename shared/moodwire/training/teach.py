"""Fine-tuning the teacher for one epoch, resumable from its last checkpoint."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch.nn.functional import cross_entropy

from moodwire.posts.labels import CLASSES
from moodwire.training.batching import length_batches
from moodwire.training.corpus import Document
from moodwire.training.runtime import console, device, progress
from moodwire.training.teacher import Reader, Teacher, collate

# Documents a class from the SemEval family, and documents from each other set: about a million
# tokens, which is what two cores get through in an hour.
_TWEETS_A_CLASS = 8_000
_OTHER_QUOTAS = {
    "mams": 3_200,
    "dong2014": 3_200,
    "newsmtsc": 1_500,
    "semeval14-restaurants": 800,
    "tweet-sentiment-extraction": 2_500,
}
_FROZEN_LAYERS = 4
_BATCH = 24
_PEAK_RATE = 4e-5
_WARM_UP = 0.05
_CHECKPOINT_EVERY = 100


def syllabus(documents: Sequence[Document]) -> list[Document]:
    """The documents that the teacher learns from, with the scarce negative tweets favoured."""
    taken: Counter[str | int] = Counter()
    chosen = []
    for index in np.random.default_rng(0).permutation(len(documents)):
        document = documents[index]
        is_tweet = document.source not in _OTHER_QUOTAS
        group = min(document.labels.values()) if is_tweet else document.source
        taken[group] += 1
        if taken[group] <= _OTHER_QUOTAS.get(document.source, _TWEETS_A_CLASS):
            chosen.append(document)
    return chosen


def fine_tune(documents: Sequence[Document], weights_file: Path) -> None:
    torch.manual_seed(0)
    reader, teacher = Reader(), Teacher(len(CLASSES)).to(device())
    teacher.encoder.embeddings.requires_grad_(False)
    teacher.encoder.encoder.layer[:_FROZEN_LAYERS].requires_grad_(False)
    readings = [reader(document.text, list(document.labels)) for document in documents]
    batches = length_batches([len(r.ids) for r in readings], _BATCH, np.random.default_rng(0))
    counts = np.bincount([label for d in documents for label in d.labels.values()])
    balance = torch.tensor(counts.mean() / counts, dtype=torch.float32, device=device())
    learnt = [parameter for parameter in teacher.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(learnt, betas=(0.9, 0.98), eps=1e-6, fused=True)

    checkpoint, first_step = weights_file.with_suffix(".partial"), 0
    if checkpoint.exists():  # Adam's moments are not kept: they come back within a few steps
        saved = load_file(checkpoint)
        first_step = int(saved.pop("step"))
        teacher.load_state_dict(saved)
    losses = []
    for step in progress(range(first_step, len(batches)), "Teacher"):
        warm = (step - first_step + 1) / (_WARM_UP * len(batches))
        optimiser.param_groups[0]["lr"] = _PEAK_RATE * min(warm, 1) * (1 - step / len(batches))
        inputs = collate([readings[i] for i in batches[step]])
        labels = [label for i in batches[step] for label in documents[i].labels.values()]
        logits, _ = teacher(**{k: torch.from_numpy(v).to(device()) for k, v in inputs.items()})
        loss = cross_entropy(logits, torch.tensor(labels, device=device()), weight=balance)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(learnt, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if (step + 1) % _CHECKPOINT_EVERY == 0:
            console.log(f"step {step + 1}/{len(batches)}, loss {np.mean(losses[-_CHECKPOINT_EVERY:]):.3f}")
            save_file({**teacher.state_dict(), "step": torch.tensor(step + 1)}, checkpoint)
    save_file(teacher.state_dict(), weights_file)
    checkpoint.unlink(missing_ok=True)
