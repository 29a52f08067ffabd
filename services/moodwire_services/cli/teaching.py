"""`moodwire teach` and `moodwire export`: model folders with a head in them."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moodwire.posts.post import Post
from moodwire_services.cli.console import Refusals
from moodwire_services.cli.models import LabelledFileFlags
from moodwire_services.runtime.settings import ModelOption, option

if TYPE_CHECKING:
    from moodwire.models.head import Progress

OutputOption = Annotated[Path, option("output", "The model folder to write. It must not exist yet.")]


def teach(
    file: Annotated[
        Path, typer.Argument(help="Labelled posts, or - for standard input.", allow_dash=True, readable=False)
    ],
    reading: LabelledFileFlags,
    output: OutputOption,
    hand_picked: Annotated[
        bool, option("hand-picked", "The posts are not a fair sample, so they must not move the shares.")
    ] = False,
    stream: Annotated[
        Path | None, option("stream", "Unlabelled posts of the kind to be scored, which show what words are common.")
    ] = None,
    model: ModelOption = None,
) -> None:
    """Adapts a model to a labelled file in seconds, and writes it as a folder for --model."""
    from moodwire.files.labelled import parse_label_map, read_labelled_posts
    from moodwire.learning.folders import check_unused
    from moodwire.learning.teaching import teach_posts
    from moodwire.models.router import Router

    check_unused(output)
    options = reading.as_options(reading.label_field)
    labelled = read_labelled_posts(file, options, parse_label_map(reading.labels), Refusals())
    taught = teach_posts(Router.open(model or ()), labelled, output, _posts_in(stream), hand_picked=hand_picked)
    if taught.skipped:
        print(f"{taught.skipped:,} skipped: no words, or a language that no model reads", file=sys.stderr)
    _report(taught.progress, output)


def _posts_in(file: Path | None) -> Iterator[Post]:
    from moodwire.files.reading import read_file

    if file:
        yield from (event for event in read_file(file, created_at="none") if isinstance(event, Post))


def _report(progress_by_model: dict[str, "Progress"], output: Path) -> None:
    for name, progress in progress_by_model.items():
        trusted = progress.fair - progress.held_back
        lines = [f"{name}: {progress.learnt:,} labels in all, {trusted:,} new ones as a fair sample"]
        if progress.held_back:
            lines.append(
                f"{progress.held_back:,} are too few, or agree with the model too seldom, to pass for a fair sample. "
                "They correct their own texts and teach words that stand out, and leave the shares alone"
            )
        if trusted:
            lines.append(
                f"accuracy {progress.accuracy:.3f}, each label predicted before it was learnt; "
                f"{progress.frozen_accuracy:.3f} without the head"
            )
        print(*lines, sep="\n  ", file=sys.stderr)
    print(f"Wrote {output}; use it with --model", file=sys.stderr)
