"""Posts to measure with."""

import json
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from random import Random

from experiments.common import rows
from moodwire_services.demo.story import Story


@cache
def _texts(data: Path) -> list[str]:
    texts = [
        row["text"]
        for path in sorted(data.glob("pool/*.gz"))
        for row in rows(data, f"pool/{path.name.partition('.')[0]}")
    ]
    if not texts:
        print(f"There is no pool in {data}, so these figures are for invented posts.")
        story = Story()
        return [story.text(1) for _ in range(300_000)]
    Random(0).shuffle(texts)
    return texts


def tweets(data: Path, count: int, skip: int = 0) -> list[str]:
    """Distinct, until the pool's 620,000 are used up."""
    return list(islice(cycle(_texts(data)), skip, skip + count))


def write_posts(path: Path, texts) -> Path:
    with path.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps({"id": f"{n:09}", "text": text}) + "\n" for n, text in enumerate(texts))
    return path
