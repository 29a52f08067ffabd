"""Runs every `sh` and `python` example in the docs, against the demo. A `console` block is not run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from deploy.local import Service, clean_environment
from tests.support import ROOT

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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        assert not anchor or re.search(rf"^#+ {anchor.replace('-', '[ -]')}$", linked.read_text(), re.I | re.M), anchor
