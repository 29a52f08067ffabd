import time
from contextlib import closing

import pytest

from tests.launchers import Service
from tests.services.in_process import InProcess


@pytest.fixture(params=["sqlite", "postgresql"])
def on_each_database(request, router, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    with closing(InProcess(router, tmp_path, url)) as running:
        yield running


@pytest.fixture
def app(router, tmp_path):
    with closing(InProcess(router, tmp_path)) as running:
        yield running


@pytest.fixture
def server(tmp_path):
    with Service("serve", "--data-dir", tmp_path) as running:
        yield running
    assert "Traceback" not in running.log


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """Nothing may be stored in it."""
    with Service("serve", "--data-dir", tmp_path_factory.mktemp("store")) as running:
        yield running
    assert "Traceback" not in running.log


@pytest.fixture
def prefix():
    return f"t{time.time_ns()}."
