"""The description of the API is true, and enough to build a client from."""

import importlib
import sys
from pathlib import Path

from tests.launchers import Service
from tests.support import run

PROGRAMS = Path(sys.executable).parent
GENERATOR_SETTINGS = """
post_hooks: []
content_type_overrides:
  application/jsonl: text/plain
  application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: application/octet-stream
"""


def test_a_generated_client_scores_stores_and_queries_with_a_key(tmp_path, monkeypatch):
    (tmp_path / "config.yml").write_text(GENERATOR_SETTINGS)
    with Service("serve", "--data-dir", tmp_path, environment={"MOODWIRE_API_KEY": "sesame"}) as server:
        run(
            "generate", f"--url={server.url}/openapi.json", "--meta=none", "--config=config.yml", "--fail-on-warning",
            "--output-path=generated", program=str(PROGRAMS / "openapi-python-client"), cwd=tmp_path,
        )  # fmt: skip
        monkeypatch.syspath_prepend(tmp_path)
        generated, models = importlib.import_module("generated"), importlib.import_module("generated.models")

        def call(operation, token="sesame", **arguments):
            client = generated.AuthenticatedClient(server.url, token)
            return importlib.import_module(f"generated.api.{operation}").sync(client=client, **arguments)

        post = models.PostIn(text="I love tea", id="1", topic="tea")
        assert call("scoring.score_post", body=post).label == "positive"
        assert call("posts.add_posts", body=models.PostsIn(items=[post])).new == 1
        assert call("insights.summarise", topic="tea").counts.positive == 1
        assert call("posts.list_posts", q="love").items[0].text == "I love tea"
        assert "API key" in call("insights.summarise", token="wrong").error


def test_every_answer_fits_its_model(server, tmp_path):
    """The hot routes go round their models, so this is what holds them together."""
    server.http.put("/v1/watch/tea")
    server.post_items("/v1/posts", [{"id": "1", "text": "good tea", "author": "ann", "shop": 7}, "bad coffee", ""])
    server.post_items("/v1/feedback", [{"post_id": "1", "label": "negative"}])
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    done = run(
        "run", f"{server.url}/openapi.json", f"--checks={checks}", "--seed=1", "--max-examples=12",
        "--phases=examples,coverage,fuzzing", "--exclude-path=/v1/stream", "--generation-database=none",
        "--suppress-health-check=all", program=str(PROGRAMS / "schemathesis"), cwd=tmp_path, check=False,
    )  # fmt: skip
    assert done.returncode == 0, done.stdout[-4000:]


def test_no_answer_is_left_undescribed(shared_server):
    for path, operations in shared_server.get("/openapi.json")["paths"].items():
        for operation in operations.values():
            answers = operation["responses"]
            assert answers["422"]["content"]["application/json"]["schema"]["$ref"].endswith("/Error")
            (success,) = (answer for status, answer in answers.items() if status.startswith("2"))
            if as_json := success.get("content", {}).get("application/json"):
                assert as_json["schema"].keys() & {"$ref", "items"}, path
