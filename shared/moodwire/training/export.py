"""Writing a model folder, and reading its network back for further training."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from torch import Tensor, nn

from moodwire.arrays import dequantise, quantise
from moodwire.features.vocabulary import Vocabulary
from moodwire.sentiment.labels import CLASSES
from moodwire.sentiment.model import FORMAT_VERSION, Fusion
from moodwire.training.network import TopicAttentionLSTM
from moodwire.training.onnx_export import export_onnx


class _Quantised(nn.Module):
    """Int8 embeddings, which are nearly all of the weights.

    The arithmetic stays in floats: dynamic int8 takes its scales from the whole batch, which would make
    a result depend on its neighbours.
    """

    def __init__(self, network: TopicAttentionLSTM) -> None:
        super().__init__()
        self.network = network
        values, scales = quantise(network.embedding.weight.detach().numpy())
        self.values, self.scales = nn.Buffer(torch.from_numpy(values)), nn.Buffer(torch.from_numpy(scales))

    def forward(self, pieces: Tensor, flags: Tensor) -> tuple[Tensor, Tensor]:
        embedded = self.values[pieces].float() * self.scales[pieces]
        return self.network.read(embedded, pieces != 0, flags)


def write_model(folder: Path, vocabulary: Vocabulary, network: TopicAttentionLSTM, fusion: Fusion) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    vocabulary.save(folder)
    quantised, axes = _Quantised(network), ("time", "post")
    inputs = {"pieces": (torch.ones(5, 2, dtype=torch.int64), axes), "flags": (torch.zeros(5, 2), axes)}
    export_onnx(quantised, inputs, ["logits", "state"], folder / "network.onnx")
    weights = {name.removeprefix("network."): value.numpy() for name, value in quantised.state_dict().items()}
    del weights["embedding.weight"]
    save_file(weights, folder / "network.safetensors")
    arrays = {
        "ngram_weights": fusion.ngram_weights.astype(np.float16),
        "ngram_shares": fusion.ngram_shares.astype(np.float16),
        "mix": fusion.mix,
        "bias": fusion.bias,
    }
    save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, folder / "fusion.safetensors")
    for path in folder.glob("*.safetensors"):
        path.chmod((folder / "network.onnx").stat().st_mode)  # safetensors writes for its owner alone


def write_card(folder: Path, card: dict[str, Any]) -> None:
    (folder / "model.json").write_text(json.dumps({"format": FORMAT_VERSION, **card}, indent=2) + "\n")


def read_network(folder: Path) -> TopicAttentionLSTM:
    weights = load_file(folder / "network.safetensors")
    weights["embedding.weight"] = dequantise(weights.pop("values"), weights.pop("scales"))
    pieces, width = weights["embedding.weight"].shape
    network = TopicAttentionLSTM(pieces, len(CLASSES), width, weights["forwards.weight_hh_l0"].shape[1])
    network.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()})
    return network
