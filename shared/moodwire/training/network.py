"""The topic-attention BiLSTM."""

import torch
from torch import Tensor, nn

_HEADS = 2
_MASKED = -1e4


class TopicAttentionLSTM(nn.Module):
    """Reads embedded subwords, flagged where they spell the topic.

    Each direction is an LSTM of its own that meets the padding last, so that a result never depends
    on the longest post in its batch.
    """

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

    def read(self, embedded: Tensor, real: Tensor, flags: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and the pooled state. The arrays' first axes are time and post."""
        steps, posts, width = embedded.shape
        time = torch.arange(steps, device=real.device).unsqueeze(1)
        mirrored = torch.where(real, real.sum(0) - 1 - time, time)
        mirror = (mirrored * posts + torch.arange(posts, device=real.device)).flatten()

        inputs = embedded + flags.unsqueeze(2) * self.topic_mark
        ahead, _ = self.forwards(inputs)
        behind, _ = self.backwards(inputs.reshape(-1, width).index_select(0, mirror).view(steps, posts, width))
        behind = behind.reshape(steps * posts, -1).index_select(0, mirror).view(steps, posts, -1)
        states = torch.cat([ahead, behind], 2).transpose(0, 1)

        # With no flags the topic vector is zero, and the query's bias attends to the whole post.
        topic = (flags / flags.sum(0).clamp(min=1)).T.unsqueeze(1) @ states
        padding = torch.where(real, 0.0, _MASKED).T
        queries = self.query(topic).view(posts, _HEADS, -1)
        attention = (queries @ states.transpose(1, 2) + padding.unsqueeze(1)).softmax(2)
        peaks = (states + padding.unsqueeze(2)).amax(1)
        pooled = torch.cat([(attention @ states).flatten(1), peaks, topic.squeeze(1)], 1)
        state = torch.tanh(self.mix(self.dropout(pooled)))
        return self.output(state), state
