"""Asking the fine-tuned teacher many questions: in torch on a GPU, in int8 ONNX on a CPU."""

import os
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from numpy.typing import NDArray
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.torch import load_file
from torch import Tensor, nn

from moodwire.posts.labels import CLASSES
from moodwire.training.onnx_export import export_onnx
from moodwire.training.runtime import device
from moodwire.training.teacher import Reader, Reading, Teacher, collate

Floats = NDArray[np.float32]
Question = tuple[str, Sequence[str | None]]

_BATCH = 16


def load_teacher(weights_file: Path) -> Teacher:
    teacher = Teacher(len(CLASSES))
    teacher.load_state_dict(load_file(weights_file))
    return teacher.eval()


class _Smoothed(nn.Module):
    """A linear layer with its input's few huge channels moved into its weights (SmoothQuant).

    Left alone, those channels take up the whole int8 range and the others round to nothing.
    """

    def __init__(self, linear: nn.Linear, input_peaks: Tensor) -> None:
        super().__init__()
        scales = (input_peaks.clamp(min=input_peaks.median()) / linear.weight.abs().amax(0)).sqrt()
        linear.weight *= scales
        self.linear, self.shrink = linear, 1 / scales

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.linear(inputs * self.shrink)
        return outputs


@torch.no_grad()
def _smooth(teacher: Teacher, example: dict[str, Tensor]) -> None:
    peaks: dict[nn.Module, Tensor] = {}
    linears = {name: layer for name, layer in teacher.encoder.named_modules() if isinstance(layer, nn.Linear)}
    hooks = [
        layer.register_forward_pre_hook(lambda layer, inputs: peaks.update({layer: inputs[0].abs().amax((0, 1))}))
        for layer in linears.values()
    ]
    teacher(**example)
    for hook, (name, layer) in zip(hooks, linears.items(), strict=True):
        hook.remove()
        teacher.encoder.set_submodule(name, _Smoothed(layer, peaks[layer]))


class Labeller:
    def __init__(self, weights_file: Path, sample: Sequence[Question]) -> None:
        self._reader = Reader()
        self._on_gpu = load_teacher(weights_file).cuda() if device().type == "cuda" else None
        if self._on_gpu is None:
            quantised = weights_file.with_suffix(".int8.onnx")
            if not quantised.exists():
                self._quantise(load_teacher(weights_file), sample[:64], quantised)
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1  # a batch a core scales better than cores a batch
            self._session = onnxruntime.InferenceSession(quantised, options)

    def __call__(self, questions: Sequence[Question]) -> list[tuple[Floats, Floats]]:
        """For each text, the logits and the teacher's state towards each of its topics."""
        readings = [self._reader(text, topics) for text, topics in questions]
        order = sorted(range(len(readings)), key=lambda i: len(readings[i].ids))
        batches = [[readings[i] for i in order[at : at + _BATCH]] for at in range(0, len(order), _BATCH)]
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            logits, states = map(np.concatenate, zip(*threads.map(self._run, batches), strict=True))
        cuts = np.cumsum([len(readings[i].readouts) for i in order])[:-1]
        answers = list(zip(np.split(logits, cuts), np.split(states, cuts), strict=True))
        return [answers[i] for i in np.argsort(order)]

    def _run(self, readings: Sequence[Reading]) -> list[Floats]:
        inputs = collate(readings)
        if self._on_gpu is None:
            return list(self._session.run(None, inputs))
        with torch.no_grad():
            outputs = self._on_gpu(**{k: torch.from_numpy(v).cuda() for k, v in inputs.items()})
        return [output.cpu().numpy() for output in outputs]

    def _quantise(self, teacher: Teacher, sample: Sequence[Question], path: Path) -> None:
        example = {k: torch.from_numpy(v) for k, v in collate([self._reader(*asked) for asked in sample]).items()}
        _smooth(teacher, example)
        axes = {"ids": ("post", "time"), "rows": ("question",), "weights": ("question", "time")}
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            full, small = Path(folder, "full.onnx"), Path(folder, "small.onnx")
            inputs = {name: (example[name], axes[name]) for name in axes}
            export_onnx(teacher, inputs, ["logits", "states"], full)
            # Seven-bit weights cannot saturate AVX2's 16-bit sums.
            quantize_dynamic(full, small, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8)
            small.rename(path)
