"""`moodwire train` and `moodwire evaluate`."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from moodwire.errors import InvalidInput, MoodwireError
from moodwire.models.effort import Effort
from moodwire.posts.labels import CLASSES
from moodwire_services.cli.console import Refusals, print_table
from moodwire_services.cli.options import FileArgument, FileFlags
from moodwire_services.runtime.settings import EffortOption, ModelOption, option

_FIGURES = {
    "average_recall": "average recall",
    "macro_f1": "macro F1",
    "f1_pn": "F1-PN",
    "accuracy": "accuracy",
    "calibration_error": "calibration error",
}


@dataclass(frozen=True)
class LabelledFileFlags(FileFlags):
    label_field: Annotated[str | None, option("label-field", "The label's column.", "Reading")] = None
    labels: Annotated[str | None, option("labels", "What they mean, such as 0=negative,4=positive.", "Reading")] = None

    def read(self, file: Path) -> Any:
        from moodwire.files.labelled import parse_label_map, read_labelled

        return read_labelled(file, self.as_options(self.label_field), parse_label_map(self.labels), Refusals())


def train(
    files: Annotated[list[Path], typer.Argument(help="Labelled posts, with or without topics.", readable=False)],
    reading: LabelledFileFlags,
    output: Annotated[Path, option("output", "The model folder to write; its name names the model.")] = Path("model"),
    from_scratch: Annotated[bool, option("from-scratch", "Start from nothing, not from the shipped model.")] = False,
    word2vec: Annotated[
        Path | None, option("word2vec", "Vectors to start from, in word2vec's text or .bin format.")
    ] = None,
    language: Annotated[
        str | None, option("language", "Such as en or zh. Default: one of those two, by the text.")
    ] = None,
    epochs: Annotated[int, option("epochs", "The best of them is kept.", min=1)] = 6,
    model: ModelOption = None,
) -> None:
    """Makes a model folder from labelled files. Needs the `train` extra."""
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise InvalidInput(f"{output} already exists; choose another --output, or remove it")
    rows = [row for file in files for row in reading.read(file)]
    try:
        from moodwire.training.custom import guess_language, train_model
    except ModuleNotFoundError as error:
        raise MoodwireError(f"training needs {error.name}, from the `train` extra: pip install '.[train]'") from None
    from moodwire.models.catalogue import read_cards

    cards = read_cards(model or ())
    language = language or guess_language(rows)
    base = next((card for card in cards if language in card.languages), cards[0])
    from_scratch = from_scratch or bool(word2vec) or language not in base.languages
    print(
        f"{len(rows):,} posts in {language}, starting from {'scratch' if from_scratch else base.name}", file=sys.stderr
    )
    scores = train_model(rows, output, language, None if from_scratch else base, word2vec, epochs)
    print(f"Wrote {output}; use it with --model. On the rows held out:", file=sys.stderr)
    _print_scores(scores)


def evaluate(
    file: FileArgument,
    reading: LabelledFileFlags,
    as_json: Annotated[bool, option("json", "Print one JSON object.")] = False,
    model: ModelOption = None,
    effort: EffortOption = Effort.NORMAL,
) -> None:
    """Measures a model on a labelled file. Rows with a topic are scored towards it."""
    from moodwire.analyzer import load
    from moodwire.models.evaluation import evaluate as measure

    scores = measure(load(model, effort=effort), reading.read(file))
    if as_json:
        print(json.dumps(scores))
    else:
        _print_scores(scores)


def _print_scores(scores: dict[str, Any]) -> None:
    figures = [(title, f"{scores[name]:.4f}") for name, title in _FIGURES.items()]
    print_table(("measure", "value"), [("posts", scores["rows"]), ("skipped", scores["skipped"]), *figures], sys.stdout)
    print()
    print_table(
        ("true \\ predicted", *CLASSES),
        [(name, *row) for name, row in zip(CLASSES, scores["confusion"], strict=True)],
        sys.stdout,
    )
