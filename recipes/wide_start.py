"""A partly trained wide network to start from, which saves hours on a CPU."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson
import torch
from safetensors.torch import load_file

from moodwire.arrays import Floats
from moodwire.training.network import TopicAttentionLSTM


@dataclass(frozen=True)
class WideStart:
    weights: Path  # those of `TopicAttentionLSTM` without emotions, but with one bidirectional `nn.LSTM`
    tokenizer: Path  # of the model en-1, whose subwords it was trained on

    def load_into(self, network: TopicAttentionLSTM, pieces: Sequence[str], known: Floats) -> None:
        weights = {_our_name(name): value.float() for name, value in load_file(self.weights).items()}
        old_ids = {piece: number for number, piece in enumerate(orjson.loads(self.tokenizer.read_bytes())["pieces"])}
        shared = [number for number, piece in enumerate(pieces) if piece in old_ids]
        carried = weights["embedding.weight"].numpy()[[old_ids[pieces[number]] for number in shared]]
        # A new subword starts where the others that are like it ended.
        embeddings = known @ np.linalg.lstsq(known[shared], carried)[0]
        embeddings[shared] = carried
        weights["embedding.weight"] = torch.from_numpy(embeddings)
        network.load_state_dict(network.state_dict() | weights)


def _our_name(name: str) -> str:
    found = re.fullmatch(r"lstm\.(?P<tensor>\w+)_l(?P<layer>\d)(?P<reverse>_reverse)?", name)
    if not found:
        return name
    return f"{'backwards' if found['reverse'] else 'forwards'}.{found['layer']}.{found['tensor']}_l0"
