"""Running the exported BiLSTM over readings, in batches of like length."""

import os
from collections.abc import Iterator

import numpy as np

from moodwire.arrays import Floats, Ints, offsets_of, softmax
from moodwire.posts.labels import NEUTRAL

TWEET_WINDOW = 80  # subwords
_OVERLAP = 6  # so that no cut parts a negation from its word
_OPINION_POWER = 6
_TOKENS_A_BATCH = 2048  # what stays in the processor's cache
_TOKENS_A_CALL_COSTS = 80


class Network:
    def __init__(self, onnx: bytes, window: int) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports to Microsoft; read on import
        import onnxruntime

        self._window = window
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the steps are too small to share between cores
        options.enable_mem_pattern = False  # it would remember a plan for every shape
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])
        self.classes, self.state_width = (output.shape[-1] for output in self._session.get_outputs())

    def __call__(self, marked: Ints, offsets: Ints) -> tuple[Floats, Floats]:
        """Logits and pooled states of the sequences that `offsets` cuts from the flat arrays."""
        starts, lengths = offsets[:-1], offsets[1:] - offsets[:-1]
        if lengths.max(initial=0) <= self._window:
            return self._read(marked, starts, lengths)
        long = np.flatnonzero(lengths > self._window)
        logits, states = self._read(marked, starts, lengths * (lengths <= self._window))
        logits[long], states[long] = self._read_in_windows(marked, starts[long], lengths[long])
        return logits, states

    def _read_in_windows(self, marked: Ints, starts: Ints, lengths: Ints) -> tuple[Floats, Floats]:
        """An LSTM drifts on a text far longer than any that it learnt from, so that is read in half-windows."""
        counts = -(-2 * lengths // self._window)
        firsts, owners = offsets_of(counts)[:-1], np.repeat(np.arange(len(counts)), counts)
        place, whole, parts = np.arange(len(owners)) - firsts[owners], lengths[owners], counts[owners]
        begins = starts[owners] + np.maximum(place * whole // parts - _OVERLAP, 0)
        ends = starts[owners] + (place + 1) * whole // parts
        logits, states = self._read(marked, begins, ends - begins)
        # A window counts by how much it has to say, and only if it has the topic, where any does.
        flags_before = offsets_of(marked & 1)
        has_topic = flags_before[ends] > flags_before[begins]
        counted = has_topic | ~np.logical_or.reduceat(has_topic, firsts)[owners]
        weights = counted * ((1 - softmax(logits)[:, NEUTRAL]) ** _OPINION_POWER + np.float32(1e-9))
        shares = (weights / np.add.reduceat(weights, firsts)[owners])[:, None]
        return np.add.reduceat(shares * logits, firsts), np.add.reduceat(shares * states, firsts)

    def _read(self, marked: Ints, starts: Ints, lengths: Ints) -> tuple[Floats, Floats]:
        logits = np.zeros((len(lengths), self.classes), np.float32)
        states = np.zeros((len(lengths), self.state_width), np.float32)
        for batch in _batches(lengths):
            logits[batch], states[batch] = self._session.run(None, padded(marked, starts[batch], lengths[batch]))
        return logits, states


def padded(marked: Ints, starts: Ints, lengths: Ints) -> dict[str, Ints]:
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
        room = ordered[start : min(end, start + max(_TOKENS_A_BATCH // longest, 1))]
        size = int((longest - room).cumsum().searchsorted(2 * _TOKENS_A_CALL_COSTS))
        yield order[start : start + size]
        start += size
