"""The topic-attention BiLSTM."""

import torch
from torch import Tensor, nn

from moodwire.posts.labels import CLASSES, EMOTIONS
from moodwire.training.settings import NetworkSize

_HEADS = 2
_MASKED = -1e4


class TopicAttentionLSTM(nn.Module):
    """Reads marked subwords, laid out by time and then by post."""

    def __init__(self, pieces: int, size: NetworkSize, *, emotions: bool = False) -> None:
        super().__init__()
        self.size = size
        both_ways = 2 * size.hidden
        layer_widths = [size.width] + [both_ways] * (size.layers - 1)
        self.embedding = nn.Embedding(pieces, size.width)
        nn.init.normal_(self.embedding.weight, std=0.02)
        self.topic_mark = nn.Parameter(torch.randn(size.width) * 0.3)
        self.forwards = nn.ModuleList(nn.LSTM(width, size.hidden) for width in layer_widths)
        self.backwards = nn.ModuleList(nn.LSTM(width, size.hidden) for width in layer_widths)
        self.query = nn.Linear(both_ways, both_ways * _HEADS)
        self.mix = nn.Linear(both_ways * (_HEADS + 2), size.state)
        self.output = nn.Linear(size.state, len(CLASSES))
        self.emotion = nn.Linear(size.state, len(EMOTIONS) + 1) if emotions else None  # the last is for no emotion
        self.dropout = nn.Dropout(0.15)

    def read(self, embedded: Tensor, marked: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
        """The logits, the pooled state and, if the network has them, the emotions' logits."""
        inputs = embedded + (marked % 2).unsqueeze(2) * self.topic_mark
        return self.pool(self._states(inputs, lengths), marked)

    def _states(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Each direction meets the padding last, so that a result never depends on the longest post in its batch."""
        steps, posts, _ = inputs.shape
        time = torch.arange(steps, device=inputs.device).unsqueeze(1)
        mirrored_time = torch.where(time < lengths, lengths - 1 - time, time)
        mirrored_rows = (mirrored_time * posts + torch.arange(posts, device=inputs.device)).flatten()

        def mirrored(sequences: Tensor) -> Tensor:
            return sequences.flatten(0, 1).index_select(0, mirrored_rows).view(steps, posts, -1)

        for layer, (forwards, backwards) in enumerate(zip(self.forwards, self.backwards, strict=True)):
            if layer:
                inputs = self.dropout(inputs)
            ahead, _ = forwards(inputs)
            behind, _ = backwards(mirrored(inputs))
            inputs = torch.cat([ahead, mirrored(behind)], 2)
        return inputs.transpose(0, 1)

    def pool(self, states: Tensor, marked: Tensor) -> tuple[Tensor, ...]:
        """`states` go by post, then time."""
        marked = marked.T.unsqueeze(1)
        flags = marked.fmod(2).float()
        padding = torch.where(marked == 0, _MASKED, 0.0)
        # With no flags the topic vector is zero, and the query's bias attends to the whole post.
        topic = ((flags / flags.sum(2, keepdim=True).clamp(min=1)) @ states).flatten(1)
        queries = self.query(topic).view(-1, _HEADS, self.query.in_features)
        attention = (queries @ states.transpose(1, 2) + padding).softmax(2)
        attended = (attention @ states).flatten(1)
        peaks = (states + padding.transpose(1, 2)).amax(1)
        state = torch.tanh(self.mix(self.dropout(torch.cat([attended, peaks, topic], 1))))
        if self.emotion is None:
            return self.output(state), state
        return self.output(state), state, self.emotion(state)
