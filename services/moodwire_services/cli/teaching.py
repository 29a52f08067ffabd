"""`moodwire teach` and `moodwire export`: model folders with a head in them."""

import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moodwire.errors import InvalidInput
from moodwire.models.effort import Effort
from moodwire.posts.post import Post
from moodwire_services.cli.console import Refusals
from moodwire_services.cli.models import LabelledFileFlags
from moodwire_services.runtime.settings import EffortOption, ModelOption, StoreSettings, option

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
    for name, progress in taught.progress.items():
        _report(name, progress)
    print(f"Wrote {output}; use it with --model", file=sys.stderr)


def export(
    store: StoreSettings, output: OutputOption, model: ModelOption = None, effort: EffortOption = Effort.NORMAL
) -> None:
    """Writes a server's models, with what they have learnt, as a folder for --model. Safe while services run."""
    from moodwire.learning.folders import check_unused, write_folder
    from moodwire.models.router import Router
    from moodwire_services.runtime.assembly import Parts
    from moodwire_services.store.database import Database
    from moodwire_services.store.snapshots import has_heads_of_other_models

    check_unused(output)
    router = Router.open(model or (), effort)
    with closing(Database.open(store.database, store.data_dir, create=False)) as database:
        parts = Parts(database, router)
        if not model and not parts.heads.caught_up and has_heads_of_other_models(database, router.fingerprint):
            raise InvalidInput("this store has been served with other models; give its --model, or `--model shipped`")
        parts.head_learning().catch_up()
    scorer = parts.analyzer.scorer
    write_folder(router.cards, scorer.heads, output)
    versions = " and ".join(map(scorer.version, router.cards))
    print(f"Wrote {output}, with {versions}; use it with --model", file=sys.stderr)


def _posts_in(file: Path | None) -> Iterator[Post]:
    from moodwire.files.reading import read_file

    if file:
        yield from (event for event in read_file(file, created_at="none") if isinstance(event, Post))


def _report(name: str, progress: "Progress") -> None:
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
