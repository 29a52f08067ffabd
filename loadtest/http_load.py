"""An HTTP load generator light enough to share two cores with the server."""

import asyncio
import json
import time

import numpy as np
import uvloop


def encoded(path: str, body) -> bytes:
    content = json.dumps(body).encode()
    return b"POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (
        path.encode(),
        len(content),
        content,
    )


def load(port: int, requests: list[bytes], connections: int, rate: float | None = None) -> tuple[float, np.ndarray]:
    """Requests a second, and each one's milliseconds. At a fixed `rate`, time counts from when it was due."""
    latencies, due = [], iter(enumerate(requests))

    async def client(started):
        reader, writer = await asyncio.open_connection("127.0.0.1", port, limit=2**24)
        for number, request in due:
            sent = started + number / rate if rate else time.perf_counter()
            if (wait := sent - time.perf_counter()) > 0:
                await asyncio.sleep(wait)
                sent = time.perf_counter()  # the timer's own lateness is not the server's
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            assert head[9:11] == b"20", head
            await reader.readexactly(int(head.partition(b"content-length: ")[2].partition(b"\r")[0]))
            latencies.append(1000 * (time.perf_counter() - sent))
        writer.close()

    async def everything():
        started = time.perf_counter()
        await asyncio.wait_for(asyncio.gather(*(client(started) for _ in range(connections))), 900)
        return len(requests) / (time.perf_counter() - started)

    return uvloop.run(everything()), np.array(latencies)
