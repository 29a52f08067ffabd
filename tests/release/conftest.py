import json
import lzma
import subprocess
import tarfile
from gzip import decompress
from pathlib import Path

import pytest

from tests.launchers import Service, postgres_programs

FIXTURES = Path(__file__).with_name("0.1.0")
FOR_EVER = ("--keep-posts", "99999d", "--keep-history", "99999d")  # the fixtures age


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def upgraded(request, tmp_path_factory):
    """A server on the release's store, with the release's own answers as `released`."""
    folder = tmp_path_factory.mktemp("released")
    if request.param == "sqlite":
        (folder / "moodwire.db").write_bytes(lzma.decompress((FIXTURES / "moodwire.db.xz").read_bytes()))
        store = ("--data-dir", folder)
    else:
        url = request.getfixturevalue("postgres").new_database()
        dump = decompress((FIXTURES / "postgresql.sql.gz").read_bytes())
        restore = [postgres_programs() / "psql", "--quiet", "--set=ON_ERROR_STOP=1", url]
        subprocess.run(restore, input=dump, check=True, capture_output=True)
        store = ("--database", url)
    with Service("serve", *store, *FOR_EVER) as server:
        server.released = json.loads(lzma.decompress((FIXTURES / f"{request.param}-answers.json.xz").read_bytes()))
        yield server
    assert "Traceback" not in server.log


@pytest.fixture
def released_model(tmp_path):
    with tarfile.open(FIXTURES / "model.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "my-model"
