"""`make model`: the shipped models, from public data and the teachers' labels. A cached stage is not run again."""

import argparse
import pickle
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from random import Random

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

import moodwire
from moodwire.arrays import Floats, dequantise, quantise
from moodwire.models.bilstm.model import Fusion
from moodwire.models.bilstm.network import TWEET_WINDOW
from moodwire.models.bilstm.subwords import SubwordEncoder
from moodwire.models.bilstm.word_files import read_encoder, write_encoder
from moodwire.models.catalogue import SHIPPED_FOLDER
from moodwire.models.effort import Effort
from moodwire.models.evaluation import evaluate
from moodwire.posts.labels import CLASSES, Labelled
from moodwire.training.examples import Encoded, balanced, encode
from moodwire.training.export import read_network, write_card, write_model, write_network
from moodwire.training.fusion import fit_ngrams, fit_stacker, ngram_shares
from moodwire.training.network import TopicAttentionLSTM
from moodwire.training.runtime import console
from moodwire.training.student import fit_network, predict
from recipes.corpus import labelled_documents
from recipes.exercises import Exercises, listed_words, without_test_cases
from recipes.identity import identity_aliases
from recipes.plans import PLANS, Emphasis, NetworkPlan, Plan
from recipes.training_set import by_task, encode_training_set

_PRETRAINED_WIDTH = 128  # principal components of each pretrained model's vectors
_FINISHING_RATE = 0.25  # of the first
_LEAST_VALIDATION_ROWS = 100


class Recipe:
    """The first two stages import what they need as they run, so the others can be run on a machine without it."""

    def __init__(self, data: Path, taught: Path, cache: Path, plan: Plan) -> None:
        self.data, self.taught, self.cache, self.plan = data, taught, cache, plan
        self.train, self.validation = labelled_documents(data, plan.labelled_sets)
        cache.mkdir(parents=True, exist_ok=True)

    def _stage(self, name: str, make: Callable[[Path], None]) -> Path:
        path = self.cache / name
        if not path.exists():
            console.rule(f"{self.plan.name}: {name}")
            partial = path.with_suffix(".partial")
            make(partial)
            partial.rename(path)
        return path

    @cached_property
    def words(self) -> Path:
        """The folder of the subword encoder: the learnt vocabulary, with the exercises' words and the aliases."""

        def learn(folder: Path) -> None:
            from recipes.vocabulary import learn_vocabulary

            learn_vocabulary(self.taught, self.plan, folder)

        def extend(folder: Path) -> None:
            learnt = read_encoder(self._stage("vocabulary", learn), self.plan.languages[0])
            entries = [entry for language in self.plan.languages for entry in listed_words(language)]
            listed = [word for units in learnt.lexicon.cleaner.units(entries) for unit in units for word in unit.words]
            pieces = list(dict.fromkeys([*learnt.pieces, *listed]))
            aliases = identity_aliases() if "en" in self.plan.languages else {}
            folder.mkdir(exist_ok=True)
            write_encoder(folder, SubwordEncoder(learnt.lexicon, pieces, aliases))

        return self._stage("words", extend)

    @cached_property
    def encoder(self) -> SubwordEncoder:
        return read_encoder(self.words, self.plan.languages[0])

    @cached_property
    def known(self) -> Floats:
        """What is known of each subword before training."""

        def make(path: Path) -> None:
            from moodwire.training import initial_embeddings, words
            from recipes.pretrained import input_embeddings, principal_components, sentence_vectors

            pieces = self.encoder.pieces
            word2vec = words.read_word2vec(self.cache / "vocabulary" / "word2vec.bin")
            parts = [
                initial_embeddings.from_word2vec(pieces, word2vec),
                principal_components(input_embeddings(pieces, self.plan.language_model), _PRETRAINED_WIDTH),
                principal_components(sentence_vectors(pieces, self.plan.sentence_encoder), _PRETRAINED_WIDTH),
            ]
            values, scales = quantise(np.hstack(parts))
            save_file({"values": values, "scales": scales}, path)

        return dequantise(**load_file(self._stage("known.safetensors", make)))

    @cached_property
    def parts(self) -> dict[str, Encoded]:
        def make(path: Path) -> None:
            parts = encode_training_set(self.data, self.taught, self.plan, self.words, self.train, self.validation)
            with path.open("wb") as file:
                pickle.dump(parts, file, protocol=5)

        with self._stage("examples.pickle", make).open("rb") as file:
            return dict(pickle.load(file))

    @cached_property
    def examples(self) -> Encoded:
        return Encoded.joined([self.parts[name] for name in ("taught", "human", "exercises")])

    def network(self, name: str, plan: NetworkPlan) -> TopicAttentionLSTM:
        """With its embeddings rounded, as it is served."""

        def make(path: Path) -> None:
            known, examples = self.known, self.examples
            torch.manual_seed(0)
            network = TopicAttentionLSTM(len(known), plan.size, emotions=True)
            fit_network(network, known, examples, self.parts["held out"], plan.schedule)
            gentle = replace(plan.schedule, epochs=1, rate=plan.schedule.rate * _FINISHING_RATE)
            for emphasis in plan.finishing:
                fit_network(network, known, self._examples_with(emphasis), self.parts["held out"], gentle)
            write_network(network, path)

        return read_network(self._stage(f"{name}.safetensors", make))

    def _examples_with(self, emphasis: Emphasis) -> Encoded:
        parts = [self.examples, *[self.parts["human"]] * (emphasis.human_repeats - 1)]
        if emphasis.identity_rounds:
            exercises = Exercises(self.plan.languages[0], Random(0)).hard_kinds(emphasis.identity_rounds, "identity")
            parts.append(encode(without_test_cases(exercises), self.encoder))
        return Encoded.joined(parts)

    @cached_property
    def ngrams(self) -> dict[str, Floats]:
        def make(path: Path) -> None:
            _, weights = fit_ngrams(self.examples)
            arrays = {"weights": weights, "shares": ngram_shares(self.examples)}
            save_file({name: array.astype(np.float16) for name, array in arrays.items()}, path)

        arrays = load_file(self._stage("ngrams.safetensors", make))
        return {name: array.astype(np.float32) for name, array in arrays.items()}

    @cached_property
    def validation_tasks(self) -> dict[str, list[Labelled]]:
        return {task: rows for task, rows in by_task(self.validation).items() if len(rows) > _LEAST_VALIDATION_ROWS}

    def fusion(self, narrow: TopicAttentionLSTM, wide: TopicAttentionLSTM | None) -> Fusion:
        """The stackers are fitted to people's labels, with the classes of each task counting the same."""
        examples = [example for rows in self.validation_tasks.values() for example in balanced(rows, doubt=0)]
        held_out, classes = encode(examples, self.encoder), np.arange(len(CLASSES))
        parts = [predict(narrow, held_out)[0], held_out.ngrams @ self.ngrams["weights"]]
        fusion = Fusion(self.ngrams["weights"], self.ngrams["shares"], *fit_stacker(parts, held_out, classes))
        if wide:
            fusion.wide_mix, fusion.wide_bias = fit_stacker([predict(wide, held_out)[0], *parts], held_out, classes)
        return fusion

    def run(self, folder: Path) -> None:
        narrow = self.network("narrow", self.plan.narrow)
        wide = self.network("wide", self.plan.wide) if self.plan.wide else None
        write_model(folder, self.encoder, narrow, self.fusion(narrow, wide), wide)
        card = {
            "name": self.plan.name,
            "languages": self.plan.languages,
            "classes": CLASSES,
            "window": TWEET_WINDOW,
            "thresholds": self.plan.thresholds,
            "training": {
                "labelled_by_people": [*self.plan.labelled_sets, *self.plan.emotion_sets],
                "labelled_by_a_model": "the posts in taught/",
            },
        }
        write_card(folder, card)
        scores = {effort: self._validation_recalls(folder, effort) for effort in (Effort if wide else [Effort.NORMAL])}
        console.print(scores)
        write_card(folder, {**card, "validation_average_recall": scores})

    def _validation_recalls(self, folder: Path, effort: Effort) -> dict[str, float]:
        analyzer = moodwire.load(folder, effort=effort)
        return {task: evaluate(analyzer, rows)["average_recall"] for task, rows in self.validation_tasks.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--taught", type=Path, help="the teachers' labels; by default DATA/taught")
    parser.add_argument("--only", choices=PLANS)
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "moodwire" / "models")
    parser.add_argument("--output", type=Path, default=SHIPPED_FOLDER)
    arguments = parser.parse_args()
    taught = arguments.taught or arguments.data / "taught"
    # Other labels get a cache of their own.
    cache = arguments.taught / "cache" if arguments.taught else arguments.cache
    for name in [arguments.only] if arguments.only else PLANS:
        Recipe(arguments.data, taught, cache / name, PLANS[name]).run(arguments.output / name)


if __name__ == "__main__":
    main()
