"""Starting a service with the very command and environment that docker-compose.yml gives it."""

import re

import yaml

from tests.launchers import Service
from tests.support import ROOT

COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())


def environment_of(name, addresses):
    """Secrets are filled in, and the containers' names give way to addresses on loopback."""
    environment = {}
    for variable, value in COMPOSE["services"][name]["environment"].items():
        value = re.sub(r"\$\{(\w+):\?[^}]*\}", lambda found: found[1].lower(), value)
        for inside, outside in {"0.0.0.0": "127.0.0.1", **addresses}.items():
            value = value.replace(inside, outside)
        environment[variable] = value
    return environment


def starter(broker, database_url, prefix):
    addresses = {"kafka:9092": broker.address, "postgres:5432/moodwire": database_url.partition("@")[2]}

    def start(name):
        return Service(
            *COMPOSE["services"][name]["command"],
            environment={**environment_of(name, addresses), "MOODWIRE_KAFKA_PREFIX": prefix},
        )

    return start
