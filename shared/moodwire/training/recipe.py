"""`make model`: the shipped model from the public data. A stage whose file is cached is not run again."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gensim.models import KeyedVectors
from safetensors.numpy import load_file, save_file

from moodwire.analyzer import load
from moodwire.arrays import Floats, softmax
from moodwire.models.bilstm.model import Fusion
from moodwire.models.bilstm.network import TWEET_WINDOW
from moodwire.models.bilstm.subwords import SubwordEncoder
from moodwire.models.bilstm.word_files import read_encoder, write_encoder
from moodwire.models.catalogue import SHIPPED_FOLDER
from moodwire.models.evaluation import evaluate
from moodwire.posts.labels import CLASSES, NEGATIVE, POSITIVE, Labelled
from moodwire.text.lexicon import Lexicon
from moodwire.training import soft_labels, starts, words
from moodwire.training.corpus import TRAIN_SETS, Document, labelled_documents, pool_documents
from moodwire.training.examples import Encoded, Example, balanced, encode
from moodwire.training.exercises import Exercises, identity_aliases
from moodwire.training.export import write_card, write_model
from moodwire.training.fusion import fit_ngrams, fit_stacker, ngram_shares
from moodwire.training.labeller import Labeller, load_teacher
from moodwire.training.network import TopicAttentionLSTM
from moodwire.training.runtime import console, progress
from moodwire.training.student import Schedule, fit_network
from moodwire.training.teach import fine_tune, syllabus
from moodwire.training.teacher import Reader

WIDTH, HIDDEN = 24, 24
SCHEDULE = Schedule(epochs=14, batch=256, rate=5e-3, embedding_dropout=0.1, keep_best=False)
SOFT_LABELS = 228_000
_HUMAN_LABEL_DOUBT = 0.15  # crowd workers disagree on about a third of these tweets
_LEAN = 0.5
_EVERYDAY_SETS = ("hc-corpora", "sentiment140", "tweeteval-emoji", "tweeteval-irony", "nltk-emoticon")
_TWEET_SETS = ("semeval17-c", "semeval17-b", "tweeteval")


def by_task(documents: Sequence[Document]) -> dict[str, list[Labelled]]:
    tasks: dict[str, list[Labelled]] = defaultdict(list)
    for document in documents:
        family = "semeval" if document.source in _TWEET_SETS else document.source
        for topic, label in document.labels.items():
            tasks[f"{family}, {'targets' if topic else 'whole'}"].append(Labelled(document.text, topic, label))
    return tasks


def _leaning_to_the_post(targets: Floats) -> Floats:
    """The first row is the whole post's. A target takes some of its mood, unless it has the opposite one.

    Reviews and news taught the teacher to call a name neutral unless it is judged outright. Whoever follows a
    brand counts "@brand my bag is lost" against it.
    """
    scores = targets[:, POSITIVE] - targets[:, NEGATIVE]
    lean = np.where(scores * scores[0] > -0.05, _LEAN, 0).astype(np.float32)[:, None]
    leaning: Floats = (1 - lean) * targets + lean * targets[0]
    return leaning


class Recipe:
    def __init__(self, data: Path, cache: Path, soft_label_count: int = SOFT_LABELS) -> None:
        self.data, self.cache, self.soft_label_count = data, cache, soft_label_count
        self.train, self.validation = labelled_documents(data)
        cache.mkdir(parents=True, exist_ok=True)

    def _stage(self, name: str, make: Callable[[Path], None]) -> Path:
        if not (self.cache / name).exists():
            console.rule(name)
            make(self.cache / name)
        return self.cache / name

    @cached_property
    def encoder(self) -> SubwordEncoder:
        return read_encoder(self._stage("vocabulary", self._make_vocabulary), "en")

    @cached_property
    def word2vec(self) -> KeyedVectors:
        return words.read_word2vec(self._stage("vocabulary", self._make_vocabulary) / "word2vec.bin")

    def _make_vocabulary(self, folder: Path) -> None:
        documents = [*self.train, *pool_documents(self.data)]
        texts = [document.text for document in documents]
        counts = words.count_words(texts, "en")
        sentences = words.cleaned_sentences(texts, counts, "en")
        word2vec = words.train_word2vec(sentences)
        everyday = [s for s, document in zip(sentences, documents, strict=True) if document.source in _EVERYDAY_SETS]
        vocabulary, pieces = words.build_vocabulary(sentences, counts, word2vec, "en", Exercises().emoji, everyday)
        partial = folder.with_suffix(".partial")
        partial.mkdir(exist_ok=True)
        write_encoder(partial, SubwordEncoder(Lexicon(vocabulary), pieces, identity_aliases()))
        word2vec.save_word2vec_format(partial / "word2vec.bin", binary=True)
        partial.rename(folder)

    @cached_property
    def teacher_file(self) -> Path:
        return self._stage("teacher.safetensors", lambda path: fine_tune(syllabus(self.train), path))

    @cached_property
    def labeller(self) -> Labeller:
        return Labeller(self.teacher_file, [(document.text, [None]) for document in self.train[::1400]])

    @cached_property
    def word_knowledge(self) -> dict[str, Floats]:
        return load_file(self._stage("word-knowledge.safetensors", self._ask_about_words))

    def _ask_about_words(self, path: Path) -> None:
        """The teacher's embedding of each subword, and its verdict on it as a post of its own."""
        spellings = [piece.removeprefix("##") for piece in self.encoder.pieces]
        blocks = [spellings[at : at + 2_000] for at in range(0, len(spellings), 2_000)]
        answers = [a for block in progress(blocks, "Words") for a in self.labeller([(w, [None, w]) for w in block])]
        reader, table = Reader(), load_teacher(self.teacher_file).encoder.embeddings.word_embeddings.weight.detach()
        embeddings = [table[reading.ids[1:-1] or [0]].mean(0).numpy() for reading in (reader(w, []) for w in spellings)]
        arrays = {
            "logits": np.array([logits[0] for logits, _ in answers]),
            "states": starts.principal_components(np.array([states[1] for _, states in answers]), 64),
            "embeddings": starts.principal_components(np.array(embeddings), 128),
        }
        save_file(arrays, path)

    @cached_property
    def distilled(self) -> list[Example]:
        folder = self.cache / "soft-labels"
        if len(list(folder.glob("*.gz"))) * soft_labels.SHARD < self.soft_label_count:
            asked = soft_labels.questions(self.data, self.train, self.validation)
            soft_labels.write_shards(asked[: self.soft_label_count], self.labeller, folder)
        examples, judged_by_people = [], {document.text for document in self.train}
        for row, _ in zip(soft_labels.read_shards(folder), range(self.soft_label_count), strict=False):
            targets = softmax(np.array(row["logits"], np.float32))
            # A target is worth reading when the teacher feels otherwise about it than about the post.
            chances = np.minimum(0.12 + np.abs(targets - targets[0]).sum(1), 1).tolist()
            if row["text"] not in judged_by_people:
                targets = _leaning_to_the_post(targets)
            for topic, target, chance in zip(row["topics"], targets, chances, strict=True):
                examples.append(Example(row["text"], topic, target, 1.0, chance if topic else 1.0))
        return examples

    def human(self) -> Iterator[Example]:
        for task, rows in by_task(self.train).items():
            for example in balanced(rows, _HUMAN_LABEL_DOUBT):
                # The large sets would be learnt by heart in every epoch; the small ones are all that teaches targets.
                is_large = task.startswith(("semeval,", "tweet-"))
                yield example._replace(chance=0.5) if is_large else example._replace(weight=1.3)

    def exercises(self) -> Iterator[Example]:
        exercises = Exercises()
        names = [post.topic for post in self.distilled[:60_000] if post.topic and not post.topic.islower()]
        written = exercises.written(60_000, names)
        remixed = exercises.remixed(60_000, self.distilled)
        # Each epoch draws a different part, so that the patterns are learnt and not the sentences.
        yield from (example._replace(chance=0.25) for example in (*written, *remixed))
        for piece, logits in zip(self.encoder.pieces, self.word_knowledge["logits"], strict=True):
            if piece.isalpha():
                yield Example(piece, None, softmax(logits), chance=0.5)

    def known(self) -> Floats:
        teachers = [self.word_knowledge[name] for name in ("embeddings", "states", "logits")]
        return np.concatenate([starts.from_word2vec(self.encoder.pieces, self.word2vec), *teachers], 1)

    def held_out(self) -> Encoded:
        tasks = [balanced(rows, 0) for rows in by_task(self.validation).values() if len(rows) > 100]
        return encode([example for task in tasks for example in task], self.encoder)

    def build(
        self, folder: Path, train: Encoded, known: Floats, schedule: Schedule, size: tuple[int, int] = (WIDTH, HIDDEN)
    ) -> dict[str, Any]:
        torch.manual_seed(0)
        held_out = self.held_out()
        network = TopicAttentionLSTM(len(known), len(CLASSES), *size)
        logits = fit_network(network, known, train, held_out, schedule)
        _, ngram_weights = fit_ngrams(train)
        stacker = fit_stacker(logits, held_out.ngrams @ ngram_weights, held_out, np.arange(len(CLASSES)))
        write_model(folder, self.encoder, network, Fusion(ngram_weights, ngram_shares(train), *stacker))
        card = {
            "name": "en-1",
            "language": "en",
            "classes": CLASSES,
            "window": TWEET_WINDOW,
            "training": {"human_labels": TRAIN_SETS, "teacher_labelled_posts": self.soft_label_count},
        }
        write_card(folder, card)
        analyzer = load(folder)
        scores = {task: evaluate(analyzer, rows) for task, rows in by_task(self.validation).items() if len(rows) > 100}
        for task, figures in scores.items():
            del figures["confusion"]
            console.print(f"{task}: {figures}", soft_wrap=True)
        write_card(folder, {**card, "validation": scores})
        return scores

    def run(self, folder: Path) -> None:
        train = encode([*self.human(), *self.distilled, *self.exercises()], self.encoder)
        self.build(folder, train, self.known(), SCHEDULE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "moodwire" / "model")
    parser.add_argument("--output", type=Path, default=SHIPPED_FOLDER / "en")
    parser.add_argument("--soft-labels", type=int, default=SOFT_LABELS)
    arguments = parser.parse_args()
    Recipe(arguments.data, arguments.cache, arguments.soft_labels).run(arguments.output)
