import time
from contextlib import closing

import pytest

from moodwire_services.store.database import Database
from tests.launchers import Service


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    with closing(Database.open(url, tmp_path)) as opened:
        yield opened


@pytest.fixture
def server(tmp_path):
    with Service("serve", "--data-dir", tmp_path) as running:
        yield running
    assert "Traceback" not in running.log


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with Service("serve", "--data-dir", tmp_path_factory.mktemp("store")) as running:
        yield running
    assert "Traceback" not in running.log


@pytest.fixture
def prefix():
    return f"t{time.time_ns()}."
