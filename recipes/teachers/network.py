"""A transformer, read out for a whole post and for every target in it from one pass."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AutoModel

from moodwire.posts.labels import CLASSES, EMOTIONS
from moodwire.training.runtime import device

# SemEval-2018's eleven. The other six are learnt only because they help with the first five.
ALL_EMOTIONS = (*EMOTIONS, "anticipation", "disgust", "love", "pessimism", "surprise", "trust")


class Teacher(nn.Module):
    def __init__(self, base_model: str) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(base_model, add_pooling_layer=False, dtype=torch.float32)
        self.encoder.get_input_embeddings().requires_grad_(False)
        self.width: int = self.encoder.config.hidden_size
        self.whole = nn.Linear(self.width, len(CLASSES))
        self.target = nn.Linear(self.width, len(CLASSES))
        self.emotions = nn.Linear(self.width, len(ALL_EMOTIONS))

    def forward(self, ids: Tensor, rows: Tensor, readouts: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For each question, its logits and the state that was read out; for each post, its emotions' logits."""
        is_text = ids != self.encoder.config.pad_token_id
        states = self.encoder(input_ids=ids, attention_mask=is_text.long()).last_hidden_state
        read = (readouts.unsqueeze(2) * states[rows]).sum(1)
        is_target = 1 - readouts[:, :1]
        logits = self.whole(states[rows, 0]) + is_target * self.target(read)
        return logits, read, self.emotions(states[:, 0])


@contextmanager
def fast_arithmetic() -> Iterator[None]:
    """bfloat16 on a GPU. cuDNN's attention is left out: a run with it went to NaN."""
    attention = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    with torch.autocast(device().type, torch.bfloat16, enabled=device().type == "cuda"), sdpa_kernel(attention):
        yield
