"""Runs the docs' examples: `sh` and `python` blocks against the demo, and `console` blocks a line at a time."""

import importlib.util
import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.launchers import Service, clean_environment, eventually
from tests.support import ROOT, require, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [
    pytest.param(language, code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, (language, code) in enumerate(re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.M | re.S))
]


@pytest.fixture(scope="module")
def demo():
    with Service("serve", "--demo") as running:
        yield running


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_example_runs(demo, tmp_path, language, code):
    (tmp_path / "posts.csv").write_text("id,text\n1,I love #btc\n2,What an awful day\n")
    (tmp_path / ".venv").symlink_to(Path(sys.executable).parents[1])
    code = code.replace("http://127.0.0.1:8000", demo.url).replace("curl -s", "curl -s --fail-with-body")
    command = ["bash", "-euo", "pipefail", "-c", code] if language == "sh" else [sys.executable, "-c", code]
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, cwd=tmp_path, env=clean_environment(path), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def follow(page, stack, folder, broker_address="", environment=None):
    """Runs a page's `moodwire` lines, and gives the server that they start."""
    for line in re.findall(r"^\$ moodwire (.*)", (ROOT / "docs" / page).read_text(), re.M):
        arguments = shlex.split(line.replace("127.0.0.1:9092", broker_address), comments=True)
        if arguments[0] == "serve":
            server = stack.enter_context(Service(*arguments, cwd=folder, environment=environment))
        else:
            run(*arguments, cwd=folder, environment=environment)
    return server


def test_make_run_streams_the_demo():
    with Service("run", program="make", cwd=ROOT) as server:
        assert eventually(server.count) > 0


def test_the_kafka_example(broker, prefix, tmp_path):
    (tmp_path / "posts.csv").write_text("text\nI love it\n")
    with ExitStack() as stack:
        server = follow("kafka.md", stack, tmp_path, broker.address, {"MOODWIRE_KAFKA_PREFIX": prefix})
        assert eventually(server.count) == 1


def test_the_training_example(tmp_path):
    require(importlib.util.find_spec("torch"), "training needs the `train` extra")
    rows = [f"{word} {number},{word}" for word in ("good", "bad") for number in range(20)]
    for name in ("labelled.csv", "held-out.csv"):
        (tmp_path / name).write_text("\n".join(["text,label", *rows]))
    with ExitStack() as stack:
        (result,) = follow("model.md", stack, tmp_path).post_items("/v1/sentiment/batch", ["good"])["results"]
    assert (result["model"], result["label"]) == ("my-model+0", "positive")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        assert not anchor or re.search(rf"^#+ {anchor.replace('-', '[ -]')}$", linked.read_text(), re.I | re.M), anchor
