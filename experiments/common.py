"""What the measuring scripts share."""

import argparse
import gzip
import json
from pathlib import Path

from moodwire.sentiment.evaluation import Labelled
from moodwire.sentiment.labels import CLASSES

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


def main(sections: dict, description: str, on_request=()) -> None:
    """Runs the named sections, or all but those that must be asked for."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("sections", nargs="*", help=", ".join(sections))
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - sections.keys():
        parser.error(f"no section {unknown.pop()}; there are {', '.join(sections)}")
    for name in arguments.sections or [name for name in sections if name not in on_request]:
        print(f"\n## {name}", flush=True)
        sections[name](arguments.data)
