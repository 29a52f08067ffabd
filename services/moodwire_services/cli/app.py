from importlib.metadata import version
from typing import Annotated

import typer

from moodwire_services.cli import models, publishing, scoring, serving, teaching
from moodwire_services.cli.options import with_groups

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

for panel, commands in {
    "Run": (serving.serve, serving.featurizer, serving.scorer, serving.gateway, serving.rescore),
    "Posts": (scoring.score, publishing.publish, publishing.follow),
    "Models": (teaching.teach, teaching.export, models.train, models.evaluate),
}.items():
    for command in commands:
        app.command(rich_help_panel=panel)(with_groups(command))


def _show_version(asked: bool) -> None:
    if asked:
        print(f"moodwire {version('moodwire')}")
        raise typer.Exit


@app.callback()
def moodwire(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Real-time topics and sentiment for tweets."""
