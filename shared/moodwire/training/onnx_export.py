"""Turning a torch module into an ONNX file with free axes."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn


def export_onnx(
    module: nn.Module, inputs: Mapping[str, tuple[Tensor, Sequence[str]]], outputs: Sequence[str], path: Path
) -> None:
    """`inputs` gives each argument an example and a name for each of its axes."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # The tracing exporter keeps an LSTM as one fused operator of any length.
        torch.onnx.export(
            module.cpu().eval(),
            tuple(example for example, _ in inputs.values()),
            path,
            dynamo=False,
            opset_version=18,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={name: dict(enumerate(axes)) for name, (_, axes) in inputs.items()},
        )
