import json
import os
import subprocess
from pathlib import Path
from random import Random

import pytest

from moodwire.text.groups import LanguageGroup
from moodwire_services.demo.story import everyday_posts
from tests.launchers import MOODWIRE, clean_environment

ROOT = Path(__file__).parents[1]
EVERYDAY = everyday_posts()


def require(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def cases(name):
    return [json.loads(line) for line in (ROOT / "tests" / "cases" / f"{name}.jsonl").read_text("utf-8").splitlines()]


def run(*arguments, stdin=None, check=True, environment=None, program=MOODWIRE, cwd=None):
    command = [program, *map(str, arguments)]
    done = subprocess.run(
        command, input=stdin, capture_output=True, encoding="utf-8", env=clean_environment(environment), cwd=cwd
    )
    assert not check or done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def chatter(count, lexicon, seed=0):
    """Posts with no subject: words drawn at their everyday frequencies."""
    rng, terms = Random(seed), lexicon.vocabulary.terms[:6000]
    words = rng.choices(terms, [lexicon.usual_share(term) for term in terms], k=6 * count)
    return ["the {} is {} and {} with my {} {} {}".format(*words[at : at + 6]) for at in range(0, len(words), 6)]


def about(words, count, lexicon, seed=0):
    """Posts on a subject: each has two or more of its words among everyday ones."""
    rng, words = Random(seed), words.split()
    fillers = chatter(count, lexicon, seed + 1000)
    return [" ".join([*text.split()[:7], *rng.sample(words, rng.randint(2, len(words)))]) for text in fillers]


def saying(phrase, count, lexicon, seed=0):
    """Posts that each end in this very phrase."""
    return [f"{' '.join(text.split()[:6])}. {phrase}" for text in chatter(count, lexicon, seed + 1000)]


def english(texts, lexicon):
    return [LanguageGroup("en", lexicon, texts, list(range(len(texts))))]
