"""Writing a model folder, and reading its network back for further training."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from torch import Tensor, nn

from moodwire.models.bilstm.model import Fusion
from moodwire.models.bilstm.subwords import SubwordEncoder
from moodwire.models.bilstm.word_files import write_encoder
from moodwire.models.card import FORMAT_VERSION
from moodwire.posts.labels import CLASSES
from moodwire.training.network import TopicAttentionLSTM
from moodwire.training.onnx_export import export_onnx


class _OnnxLstm(torch.autograd.Function):
    """Stands for ONNX's own bidirectional LSTM, which stops at each post's length."""

    @staticmethod
    def forward(_: Any, inputs: Tensor, weights: Tensor, recurrent: Tensor, *more: Any) -> Tensor:
        return inputs.new_zeros(len(inputs), 2, inputs.shape[1], recurrent.shape[2])  # only its shape is traced

    @staticmethod
    def symbolic(graph: Any, *arguments: Any) -> Any:
        return graph.op("LSTM", *arguments[:-1], direction_s="bidirectional", hidden_size_i=arguments[-1])


class _Served(nn.Module):
    """Int8 embeddings, which are nearly all of the weights: a row for each subword, then one with the topic's mark.

    The arithmetic stays in floats: dynamic int8 takes its scales from the whole batch, which would make
    a result depend on its neighbours.
    """

    def __init__(self, network: TopicAttentionLSTM) -> None:
        super().__init__()
        self.network = network
        embedding, mark = network.embedding.weight.detach(), network.topic_mark.detach()
        scales = torch.maximum(embedding.abs(), (embedding + mark).abs()).amax(0) / 126
        plain, mark = (embedding / scales).round(), (mark / scales).round()
        self._table = torch.stack([plain, plain + mark], 1).flatten(0, 1).to(torch.int8)
        self.rounded = {"embedding.weight": plain.to(torch.int8), "scales": scales, "topic_mark": mark * scales}

        def both_ways(name: str) -> Tensor:
            gates = (getattr(lstm, name).detach().chunk(4) for lstm in (network.forwards, network.backwards))
            return torch.stack([torch.cat([i, o, f, c]) for i, f, c, o in gates])  # in ONNX's order

        biases = torch.cat([both_ways("bias_ih_l0"), both_ways("bias_hh_l0")], 1)
        self._lstm = both_ways("weight_ih_l0") * scales, both_ways("weight_hh_l0"), biases

    def forward(self, marked: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.network.forwards.hidden_size
        inputs = nn.functional.embedding(marked, self._table).float()
        states = _OnnxLstm.apply(inputs, *self._lstm, lengths, hidden)
        return self.network.pool(states.permute(2, 0, 1, 3).reshape(lengths.shape[0], -1, 2 * hidden), marked)


def write_model(folder: Path, encoder: SubwordEncoder, network: TopicAttentionLSTM, fusion: Fusion) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_encoder(folder, encoder)
    served, marked = _Served(network), torch.ones(5, 2, dtype=torch.int32)
    inputs = {"marked": (marked, ("time", "post")), "lengths": (marked[0], ("post",))}
    export_onnx(served, inputs, ["logits", "state"], folder / "network.onnx")
    weights = {name: value.numpy() for name, value in (network.state_dict() | served.rounded).items()}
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
    weights["embedding.weight"] = weights["embedding.weight"] * weights.pop("scales")
    pieces, width = weights["embedding.weight"].shape
    network = TopicAttentionLSTM(pieces, len(CLASSES), width, weights["forwards.weight_hh_l0"].shape[1])
    network.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()})
    return network
