"""`make papers`: the tables and plots in docs/papers.md."""

import torch

from experiments.common import main
from experiments.papers import fast_bilstm, ftrl_adamdelta, lstm_topics, saddle, topic_attention

SECTIONS = {
    "saddle": saddle.paths,
    "optimisers": ftrl_adamdelta.optimisers,
    "ftrl": ftrl_adamdelta.online_and_offline,
    "fusion": fast_bilstm.comparison,
    "sweeps": fast_bilstm.sweeps,
    "reviews": topic_attention.reviews,
    "attention": topic_attention.tweets,
    "lstm-topics": lstm_topics.encodings,
}
PAPERS = {
    "ftrl-adamdelta": ("saddle", "optimisers", "ftrl"),
    "fast-bilstm": ("fusion", "sweeps"),
    "topic-attention": ("reviews", "attention", "lstm-topics"),
}

torch.set_num_threads(1)  # sums in one order, so that a seed gives the same figures
main(SECTIONS, __doc__, groups=PAPERS)
