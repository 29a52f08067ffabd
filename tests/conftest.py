import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

import moodwire
from deploy.broker.broker import jars, missing_programs
from moodwire.models.router import Router
from tests.launchers import Broker, Postgres, postgres_programs
from tests.support import require

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")


def pytest_xdist_setupnodes():
    """Fetched before the workers start, or each would fetch them."""
    if not missing_programs():
        jars()


@pytest.fixture(scope="session")
def router():
    return Router.open()


@pytest.fixture(scope="session")
def model(router):
    return router.first


@pytest.fixture
def analyzer(router):
    return moodwire.Analyzer(router)


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    require(not missing_programs(), "Kafka needs Java and Maven")
    with Broker(tmp_path_factory.mktemp("broker")) as running:
        yield running


@pytest.fixture(scope="session")
def postgres():
    require(postgres_programs(), "PostgreSQL is not installed")
    with Postgres() as running:
        yield running
