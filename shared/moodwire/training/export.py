"""Writing a model folder, and reading its network back for further training."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from torch import Tensor, nn

from moodwire.models.bilstm.model import Fusion
from moodwire.models.bilstm.subwords import SubwordEncoder
from moodwire.models.bilstm.word_files import write_encoder
from moodwire.models.card import CARD_FILE, FORMAT_VERSION
from moodwire.training.network import TopicAttentionLSTM
from moodwire.training.onnx_export import export_onnx
from moodwire.training.settings import NetworkSize

_HALF_PRECISION = ("ngram_weights", "ngram_shares")


class _OnnxLstm(torch.autograd.Function):
    """Stands for ONNX's own bidirectional LSTM, which stops at each post's length."""

    @staticmethod
    def forward(_: Any, inputs: Tensor, weights: Tensor, recurrent: Tensor, *more: Any) -> Tensor:
        return inputs.new_zeros(len(inputs), 2, inputs.shape[1], recurrent.shape[2])  # only its shape is traced

    @staticmethod
    def symbolic(graph: Any, *arguments: Any) -> Any:
        return graph.op("LSTM", *arguments[:-1], direction_s="bidirectional", hidden_size_i=arguments[-1])


def _quantised_embeddings(network: TopicAttentionLSTM) -> tuple[Tensor, Tensor]:
    """Eight-bit values, and a scale for each column."""
    embeddings = network.embedding.weight.detach()
    scales = embeddings.abs().amax(0) / 127
    return (embeddings / scales).round().to(torch.int8), scales


def _onnx_lstm_weights(forwards: nn.Module, backwards: nn.Module) -> list[Tensor]:
    """The input weights, the recurrent weights and the biases of both directions, with the gates in ONNX's order."""

    def both_ways(name: str) -> Tensor:
        gates = (getattr(lstm, name).detach().chunk(4) for lstm in (forwards, backwards))
        return torch.stack([torch.cat([i, o, f, c]) for i, f, c, o in gates])

    biases = torch.cat([both_ways("bias_ih_l0"), both_ways("bias_hh_l0")], 1)
    return [both_ways("weight_ih_l0"), both_ways("weight_hh_l0"), biases]


class _Served(nn.Module):
    """The network with int8 embeddings, which are most of its weights.

    The arithmetic stays in floats: dynamic int8 takes its scales from the whole batch, which would make
    a result depend on its neighbours.
    """

    def __init__(self, network: TopicAttentionLSTM) -> None:
        super().__init__()
        self.network = network
        self._table, scales = _quantised_embeddings(network)
        self._marks = torch.stack([torch.zeros_like(scales), network.topic_mark.detach() / scales])
        self._layers = [_onnx_lstm_weights(*pair) for pair in zip(network.forwards, network.backwards, strict=True)]
        self._layers[0][0] *= scales

    def forward(self, marked: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
        hidden, posts = self.network.size.hidden, lengths.shape[0]
        pieces = marked.div(2, rounding_mode="trunc")
        inputs = nn.functional.embedding(pieces, self._table).float()
        inputs = inputs + nn.functional.embedding(marked - 2 * pieces, self._marks)
        for weights in self._layers:
            states = _OnnxLstm.apply(inputs, *weights, lengths, hidden)  # by time, direction and post
            inputs = states.permute(0, 2, 1, 3).reshape(-1, posts, 2 * hidden)
        return self.network.pool(states.permute(2, 0, 1, 3).reshape(posts, -1, 2 * hidden), marked)


def write_onnx(network: TopicAttentionLSTM, path: Path) -> None:
    marked = torch.ones(5, 2, dtype=torch.int32)
    inputs = {"marked": (marked, ("time", "post")), "lengths": (marked[0], ("post",))}
    outputs = ["logits", "state"] if network.emotion is None else ["logits", "state", "emotions"]
    export_onnx(_Served(network), inputs, outputs, path)


def write_network(network: TopicAttentionLSTM, path: Path) -> None:
    table, scales = _quantised_embeddings(network)
    weights = network.state_dict() | {"embedding.weight": table, "scales": scales}
    save_file({name: value.numpy() for name, value in weights.items()}, path)


def read_network(path: Path) -> TopicAttentionLSTM:
    # Format 1 has one layer, with no number in its names.
    weights = {re.sub(r"wards\.(?=\D)", "wards.0.", name): value for name, value in load_file(path).items()}
    weights["embedding.weight"] = weights["embedding.weight"] * weights.pop("scales")
    pieces, width = weights["embedding.weight"].shape
    size = NetworkSize(
        width,
        hidden=weights["forwards.0.weight_hh_l0"].shape[1],
        layers=sum(name.startswith("forwards.") and name.endswith("weight_hh_l0") for name in weights),
        state=len(weights["mix.bias"]),
    )
    network = TopicAttentionLSTM(pieces, size, emotions="emotion.bias" in weights)
    network.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()})
    return network.eval()


def write_model(
    folder: Path,
    encoder: SubwordEncoder,
    network: TopicAttentionLSTM,
    fusion: Fusion,
    wide: TopicAttentionLSTM | None = None,
) -> None:
    """Everything but the card."""
    folder.mkdir(parents=True, exist_ok=True)
    write_encoder(folder, encoder)
    write_onnx(network, folder / "network.onnx")
    write_network(network, folder / "network.safetensors")
    if wide:
        write_onnx(wide, folder / "wide.onnx")
    arrays = {
        name: np.ascontiguousarray(array, np.float16 if name in _HALF_PRECISION else np.float32)
        for name, array in asdict(fusion).items()
        if array.size
    }
    save_file(arrays, folder / "fusion.safetensors")
    for path in folder.glob("*.safetensors"):
        path.chmod((folder / "network.onnx").stat().st_mode)  # safetensors writes for its owner alone


def write_card(folder: Path, card: dict[str, Any]) -> None:
    (folder / CARD_FILE).write_text(json.dumps({"format": FORMAT_VERSION, **card}, indent=2) + "\n")
