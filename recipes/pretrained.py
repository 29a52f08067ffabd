"""What public transformers know of each subword, for the BiLSTMs' embeddings to start from."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from moodwire.arrays import Floats, unit_rows
from moodwire.training.runtime import device, progress

_BATCH = 256


@torch.no_grad()
def input_embeddings(pieces: Sequence[str], model: str) -> Floats:
    """The mean embedding of the model's own tokens for each subword."""
    tokenizer = AutoTokenizer.from_pretrained(model)
    table = AutoModel.from_pretrained(model).get_input_embeddings().weight.float().numpy()

    def token_ids(spellings: list[str]) -> list[list[int]]:
        return list(tokenizer(spellings, add_special_tokens=False)["input_ids"])

    in_text = [piece.removeprefix("##") if piece.startswith("##") else f" {piece}" for piece in pieces]
    # A name, or a German noun, is often one token only with its capital.
    spellings = zip(token_ids(in_text), token_ids([spelling.title() for spelling in in_text]), strict=True)
    return np.array([table[min(both, key=len) or [tokenizer.unk_token_id]].mean(0) for both in spellings])


@torch.no_grad()
def sentence_vectors(pieces: Sequence[str], model: str) -> Floats:
    """Each subword, encoded as a sentence of its own. A multilingual encoder puts a word near its translations."""
    tokenizer = AutoTokenizer.from_pretrained(model)
    encoder = AutoModel.from_pretrained(model).to(device()).eval()
    token_ids = tokenizer([piece.removeprefix("##") for piece in pieces])["input_ids"]
    lengths = np.array([len(ids) for ids in token_ids])
    alike = [np.flatnonzero(lengths == length) for length in np.unique(lengths)]  # so that none is padded
    batches = [rows[start : start + _BATCH] for rows in alike for start in range(0, len(rows), _BATCH)]
    vectors = np.zeros((len(pieces), encoder.config.hidden_size), np.float32)
    for rows in progress(batches, "Subwords"):
        inputs = torch.tensor([token_ids[row] for row in rows], device=device())
        vectors[rows] = encoder(inputs).last_hidden_state.mean(1).cpu().numpy()
    return unit_rows(vectors)


def principal_components(matrix: Floats, count: int) -> Floats:
    """Half-whitened, so that the first few directions do not drown the rest."""
    centred = matrix - matrix.mean(0)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    components = centred @ directions[:, -count:] / variances[-count:].clip(1e-6) ** 0.25
    scaled: Floats = (components / components.std()).astype(np.float32)
    return scaled
