"""Running an exported BiLSTM over readings, in batches of like length."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from moodwire.arrays import Floats, Ints, offsets_of, softmax
from moodwire.posts.labels import NEUTRAL

TWEET_WINDOW = 80  # subwords
_OVERLAP = 6  # so that no cut parts a negation from its word
_OPINION_POWER = 6
_TOKENS_A_BATCH = 2048  # what stays in the processor's cache
_TOKENS_A_CALL_COSTS = 80


class Outputs(NamedTuple):
    """A row a reading."""

    logits: Floats
    states: Floats
    emotions: Floats  # logits; no columns if the network has none


class Network:
    def __init__(self, onnx_file: Path, window: int) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports to Microsoft; read on import
        import onnxruntime

        self._window = window
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the steps are too small to share between cores
        options.enable_mem_pattern = False  # it would remember a plan for every shape
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(onnx_file, options, providers=["CPUExecutionProvider"])
        widths = {output.name: output.shape[-1] for output in self._session.get_outputs()}
        self._widths = (widths["logits"], widths["state"], widths.get("emotions", 0))

    def __call__(self, marked: Ints, starts: Ints, lengths: Ints) -> Outputs:
        """Reads these stretches of the marked subwords."""
        is_long = lengths > self._window
        outputs = self._read(marked, starts, lengths * ~is_long)
        if is_long.any():
            long_outputs = self._read_in_windows(marked, starts[is_long], lengths[is_long])
            for output, long_output in zip(outputs, long_outputs, strict=True):
                output[is_long] = long_output
        return outputs

    def _read_in_windows(self, marked: Ints, starts: Ints, lengths: Ints) -> Outputs:
        """An LSTM drifts on a text far longer than any that it learnt from, so that is read in half-windows."""
        counts = np.ceil(2 * lengths / self._window).astype(np.int64)
        firsts = offsets_of(counts)[:-1]
        owners = np.repeat(np.arange(len(counts)), counts)
        places = np.arange(len(owners)) - firsts[owners]
        begins = starts[owners] + np.maximum(places * lengths[owners] // counts[owners] - _OVERLAP, 0)
        ends = starts[owners] + (places + 1) * lengths[owners] // counts[owners]
        windows = self._read(marked, begins, ends - begins)

        # A window counts by how much it has to say, and only if it has the target, where any does.
        marks_before = offsets_of(marked & 1)
        has_target = marks_before[ends] > marks_before[begins]
        counted = has_target | ~np.logical_or.reduceat(has_target, firsts)[owners]
        opinion = 1 - softmax(windows.logits)[:, NEUTRAL]
        weights = counted * (opinion**_OPINION_POWER + np.float32(1e-9))
        shares = weights / np.add.reduceat(weights, firsts)[owners]
        return Outputs(*(np.add.reduceat(shares[:, None] * output, firsts) for output in windows))

    def _read(self, marked: Ints, starts: Ints, lengths: Ints) -> Outputs:
        outputs = Outputs(*(np.zeros((len(lengths), width), np.float32) for width in self._widths))
        for batch in _batches(lengths):
            results = self._session.run(None, _padded(marked, starts[batch], lengths[batch]))
            for output, result in zip(outputs, results, strict=False):
                output[batch] = result
        return outputs


def _padded(marked: Ints, starts: Ints, lengths: Ints) -> dict[str, Ints]:
    """The network's inputs: the marked subwords by time and post, and each post's length."""
    time = np.arange(lengths.max())[:, None]
    return {"marked": marked.take(starts + time, mode="clip") * (time < lengths), "lengths": lengths.astype(np.int32)}


def _batches(lengths: Ints) -> Iterator[Ints]:
    """Longest first. A batch ends when it is full, or when its padding costs more than another call."""
    order = np.argsort(-lengths, kind="stable")
    ordered = lengths[order]
    start, end = 0, np.count_nonzero(lengths)
    while start < end:
        longest = ordered[start]
        most_posts = max(_TOKENS_A_BATCH // longest, 1)
        padding = (longest - ordered[start : min(end, start + most_posts)]).cumsum()
        size = int(padding.searchsorted(2 * _TOKENS_A_CALL_COSTS))
        yield order[start : start + size]
        start += size
