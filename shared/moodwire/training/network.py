"""The topic-attention BiLSTM."""

import torch
from torch import Tensor, nn

_HEADS = 2
_MASKED = -1e4


class TopicAttentionLSTM(nn.Module):
    """Reads marked subwords, as `sentiment.network.padded` lays them out: by time, then post."""

    def __init__(self, pieces: int, classes: int, width: int, hidden: int, state: int = 48) -> None:
        super().__init__()
        self.embedding = nn.Embedding(pieces, width)
        nn.init.normal_(self.embedding.weight, std=0.02)
        self.topic_mark = nn.Parameter(torch.randn(width) * 0.3)
        self.forwards = nn.LSTM(width, hidden)
        self.backwards = nn.LSTM(width, hidden)
        self.query = nn.Linear(2 * hidden, 2 * hidden * _HEADS)
        self.mix = nn.Linear(2 * hidden * (_HEADS + 2), state)
        self.output = nn.Linear(state, classes)
        self.dropout = nn.Dropout(0.15)

    def read(self, embedded: Tensor, marked: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and the pooled state."""
        inputs = embedded + (marked % 2).unsqueeze(2) * self.topic_mark
        return self.pool(self._states(inputs, lengths), marked)

    def _states(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Each direction meets the padding last, so that a result never depends on the longest post in its batch."""
        steps, posts, width = inputs.shape
        time = torch.arange(steps, device=inputs.device).unsqueeze(1)
        mirrored = torch.where(time < lengths, lengths - 1 - time, time)
        mirror = (mirrored * posts + torch.arange(posts, device=inputs.device)).flatten()
        ahead, _ = self.forwards(inputs)
        behind, _ = self.backwards(inputs.reshape(-1, width).index_select(0, mirror).view(steps, posts, width))
        behind = behind.reshape(steps * posts, -1).index_select(0, mirror).view(steps, posts, -1)
        return torch.cat([ahead, behind], 2).transpose(0, 1)

    def pool(self, states: Tensor, marked: Tensor) -> tuple[Tensor, Tensor]:
        """`states` go by post, then time."""
        marked = marked.T.unsqueeze(1)
        flags, padding = marked.fmod(2).float(), torch.where(marked == 0, _MASKED, 0.0)
        # With no flags the topic vector is zero, and the query's bias attends to the whole post.
        topic = ((flags / flags.sum(2, keepdim=True).clamp(min=1)) @ states).flatten(1)
        queries = self.query(topic).view(-1, _HEADS, self.query.in_features)
        attention = (queries @ states.transpose(1, 2) + padding).softmax(2)
        peaks = (states + padding.transpose(1, 2)).amax(1)
        state = torch.tanh(self.mix(self.dropout(torch.cat([(attention @ states).flatten(1), peaks, topic], 1))))
        return self.output(state), state
