"""What the measuring scripts share."""

import argparse
import gzip
import json
from contextlib import contextmanager
from pathlib import Path

from matplotlib.figure import Figure

from moodwire.posts.labels import CLASSES, Labelled

CACHE = Path.home() / ".cache" / "moodwire" / "model"


def rows(data: Path, name: str) -> list[dict]:
    with gzip.open(data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def labelled(data: Path, name: str, *, whole: bool = False) -> list[Labelled]:
    return [Labelled(r["text"], None if whole else r.get("topic"), CLASSES.index(r["label"])) for r in rows(data, name)]


def table(header, body) -> None:
    def cell(value):
        return f"{value:.3f}" if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else str(value)

    print("\n| " + " | ".join(header) + " |\n|" + " --- |" * len(header), flush=True)
    for row in body:
        print("| " + " | ".join(map(cell, row)) + " |", flush=True)


@contextmanager
def drawing(name: str, size: tuple[float, float]):
    """A figure, saved under build/ at the end."""
    figure, path = Figure(size, layout="constrained"), Path("build") / f"{name}.png"
    yield figure
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=90)
    print(f"\nDrew {path}", flush=True)


def main(sections: dict, description: str, on_request=(), groups=None) -> None:
    """Runs the named sections or groups of them, or else all but those that must be asked for."""
    groups = {name: [name] for name in sections} | (groups or {})
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("sections", nargs="*", help=", ".join(groups))
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - groups.keys():
        parser.error(f"no section {unknown.pop()}; there are {', '.join(groups)}")
    asked = [name for group in arguments.sections for name in groups[group]]
    for name in asked or [name for name in sections if name not in on_request]:
        print(f"\n## {name}", flush=True)
        sections[name](arguments.data)
