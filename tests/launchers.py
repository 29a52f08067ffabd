"""Real Kafka, PostgreSQL and moodwire processes on 127.0.0.1, for the tests and the benchmarks."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx

from deploy.broker import broker

MOODWIRE = str(Path(sys.executable).with_name("moodwire"))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=30.0, pause=0.05):
    """The first true value of `check`, which may raise until then."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(AssertionError, OSError, httpx.TransportError):
            if value := check():
                return value
        time.sleep(pause)
    value = check()
    assert value, f"still {value!r} after {seconds} s"
    return value


def clean_environment(extra=None) -> dict[str, str]:
    return {**{name: value for name, value in os.environ.items() if not name.startswith("MOODWIRE_")}, **(extra or {})}


class Child:
    """A process of our own, which can be stopped and started again."""

    stop_signal = signal.SIGTERM

    def __init__(self, command, port, **popen):
        self.command, self.port, self._popen = [str(part) for part in command], port, popen
        self._log = tempfile.NamedTemporaryFile("ab")  # noqa: SIM115
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.command, stdout=self._log, stderr=self._log, **self._popen)
        return self

    @property
    def log(self) -> str:
        return Path(self._log.name).read_text(errors="replace")

    def is_ready(self) -> bool:
        socket.create_connection(("127.0.0.1", self.port), 1).close()
        return True

    def wait(self, seconds=90):
        def ready():
            if self.process.poll() is not None:
                raise RuntimeError(f"{self.command[:2]} ended:\n{self.log[-3000:]}")
            return self.is_ready()

        eventually(ready, seconds)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self) -> int:
        self.process.send_signal(signal.SIGCONT)
        self.process.send_signal(self.stop_signal)
        try:
            return self.process.wait(40)
        except subprocess.TimeoutExpired:
            self.kill()
            raise

    def __enter__(self):
        try:
            return self.wait()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.stop()


class Broker(Child):
    stop_signal = signal.SIGKILL

    def __init__(self, folder: Path, overrides=None, port=None, controller_port=None):
        port = port or free_port()
        super().__init__(broker.prepare(folder, port, controller_port or free_port(), overrides), port)
        self.address = f"127.0.0.1:{port}"


def postgres_programs() -> Path | None:
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


class Postgres(Child):
    stop_signal = signal.SIGINT

    def __init__(self):
        programs, port = postgres_programs(), free_port()
        self._folder = tempfile.mkdtemp(prefix="moodwire-postgres-")
        owner = {"user": "postgres", "cwd": "/"} if os.geteuid() == 0 else {}  # it refuses to run as root
        if owner:
            shutil.chown(self._folder, "postgres")
        initdb = [
            programs / "initdb",
            "-D",
            self._folder,
            "-U",
            "moodwire",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--locale=C",
            "-N",
        ]
        subprocess.run(initdb, check=True, capture_output=True, **owner)
        super().__init__(
            [programs / "postgres", "-D", self._folder, "-h", "127.0.0.1", "-p", port, "-k", ""], port, **owner
        )

    def url(self, name="postgres") -> str:
        return f"postgresql://moodwire@127.0.0.1:{self.port}/{name}"

    def is_ready(self) -> bool:
        return not subprocess.run([postgres_programs() / "pg_isready", "-q", "-d", self.url()], check=False).returncode

    def new_database(self) -> str:
        import psycopg

        name = f"store_{time.time_ns()}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)


class Api:
    """Short ways to ask a server, through `self.http`."""

    def get(self, path, **query):
        answer = self.http.get(path, params=query)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def post_items(self, path, items):
        answer = self.http.post(path, json={"items": items})
        assert answer.status_code in (200, 202), answer.text
        return answer.json()

    def count(self, **query) -> int:
        return self.get("/v1/sentiment", **query)["count"]


class Service(Child, Api):
    """`moodwire ARGUMENTS` on a free port."""

    def __init__(self, *arguments, environment=None, program=MOODWIRE, **popen):
        port, environment = free_port(), environment or {}
        self.url = f"http://127.0.0.1:{port}"
        key = environment.get("MOODWIRE_API_KEY")
        self.http = httpx.Client(
            base_url=self.url, headers={"Authorization": f"Bearer {key}"} if key else {}, timeout=60, verify=False
        )
        super().__init__(
            [program, *arguments], port, env=clean_environment({**environment, "MOODWIRE_PORT": str(port)}), **popen
        )

    def is_ready(self) -> bool:
        return self.http.get("/readyz").status_code == 200
