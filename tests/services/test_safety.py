import asyncio
import resource
import threading

import httpx
import pytest
from starlette.exceptions import HTTPException

from moodwire_services.gateway.batching import Batcher
from tests.launchers import Service
from tests.support import run


def test_a_public_address_needs_a_key(tmp_path):
    assert "needs an API key" in run("serve", "--host", "0.0.0.0", "--data-dir", tmp_path, check=False).stderr


def test_a_busy_port_is_explained(shared_server, tmp_path):
    assert "--port" in run("serve", "--port", shared_server.port, "--data-dir", tmp_path, check=False).stderr


def test_keys(tmp_path):
    keys = {"MOODWIRE_API_KEY": "writer-secret", "MOODWIRE_READ_KEY": "reader-secret"}
    with (
        Service("serve", "--data-dir", tmp_path, environment=keys) as server,
        httpx.Client(base_url=server.url) as http,
    ):
        asks = [
            ("GET", "/readyz"),
            ("GET", "/metrics"),
            ("GET", "/v1/posts"),
            ("POST", "/v1/sentiment/batch"),
            ("POST", "/v1/posts"),
            ("DELETE", "/v1/posts/1"),
        ]

        def statuses(headers):
            return [
                http.request(method, path, headers=headers, json={"items": []}).status_code for method, path in asks
            ]

        assert statuses({}) == statuses({"Authorization": "Bearer wrong-secret"}) == [200, 401, 401, 401, 401, 401]
        assert statuses({"X-API-Key": "reader-secret"}) == [200, 200, 200, 200, 403, 403]
        assert statuses({"Authorization": "Bearer writer-secret"}) == [200, 200, 200, 200, 202, 204]
    assert "secret" not in server.log


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "rebound.example"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_another_origin_can_neither_read_nor_post(shared_server, headers):
    assert shared_server.http.get("/v1/posts", headers=headers).status_code == 403
    assert shared_server.http.post("/v1/posts", headers=headers, json={"items": ["hi"]}).status_code == 403
    assert shared_server.http.get("/v1/posts", headers={"Origin": shared_server.url}).status_code == 200


def test_overload_gets_429_and_waiting_requests_share_a_batch():
    release, batches = threading.Event(), []

    async def flood():
        batcher = Batcher(
            lambda items: (release.wait() and batches.append(items)) or items, threaded=True, most_waiting=2
        )
        accepted = [batcher.submit([n], 1) for n in range(2)]
        with pytest.raises(HTTPException) as refused:
            batcher.submit([2], 1)
        release.set()
        return refused.value, await asyncio.gather(*accepted)

    refused, results = asyncio.run(flood())
    assert (refused.status_code, "Retry-After" in refused.headers, results, batches) == (
        429,
        True,
        [[0], [1]],
        [[0, 1]],
    )


def test_a_full_disk_gives_errors_and_no_false_acknowledgement(tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, resource.RLIM_INFINITY))

    with Service("serve", "--data-dir", tmp_path, preexec_fn=small_disk) as server:
        batch = {"items": [{"text": "hello", "padding": "x" * 2000}] * 100}
        statuses = [server.http.post("/v1/posts", json=batch).status_code for _ in range(20)]
        server.kill()
    assert set(statuses) == {202, 503}
    with Service("serve", "--data-dir", tmp_path) as server:
        assert server.count() == 100 * statuses.count(202)
