"""Running a service until it is told to stop."""

import gc
import signal
import socket
from types import FrameType

import uvicorn
from fastapi import FastAPI

from moodwire.errors import MoodwireError
from moodwire_services.runtime.settings import ServiceSettings
from moodwire_services.runtime.workers import Workers
from moodwire_services.web.guard import is_loopback


def listen(settings: ServiceSettings) -> socket.socket:
    host, port = settings.host, settings.port
    if not is_loopback(host) and not settings.api_key:
        raise MoodwireError(f"listening on {host} needs an API key: set MOODWIRE_API_KEY")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise MoodwireError(f"cannot listen on {host}:{port}: {error.strerror}. Choose another with --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Server(uvicorn.Server):
    workers: Workers

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.workers.stopping.set()  # also ends the event streams, which uvicorn would wait for
        super().handle_exit(sig, frame)


def run(app: FastAPI, listener: socket.socket, workers: Workers) -> None:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=10,
    )
    server = _Server(config)
    server.workers = workers
    for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises the signal again once it has stopped
        signal.signal(number, server.handle_exit)
    gc.freeze()
    gc.set_threshold(200_000, 20, 100)  # more than the batches in hand hold, which have no cycles to collect
    workers.start()
    try:
        server.run([listener])
    finally:
        workers.stop()
