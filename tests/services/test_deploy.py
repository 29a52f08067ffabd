import json
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
import yaml

from deploy.grafana.build_dashboards import FOLDER, PANELS, build
from tests.launchers import MOODWIRE, Child, Service, clean_environment, eventually, free_port
from tests.services.compose import COMPOSE, environment_of, starter
from tests.support import ROOT, require, run

PROMETHEUS = ROOT / "deploy" / "prometheus"


def test_compose_file_is_valid_and_safe():
    run(
        "--builtin-schema",
        "vendor.compose-spec",
        ROOT / "docker-compose.yml",
        program=str(Path(sys.executable).with_name("check-jsonschema")),
    )
    for name, service in COMPOSE["services"].items():
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))
        assert "healthcheck" in service or name == "demo"
        assert all(
            "${" in value for key, value in service.get("environment", {}).items() if "PASSWORD" in key or "KEY" in key
        )


def test_dashboards_are_generated_from_the_code():
    assert all((FOLDER / f"{name}.json").read_text() == build(name) for name in PANELS), "run make dashboards"


def test_alert_rules():
    require(shutil.which("promtool"), "Prometheus is not installed")
    run("test", "rules", "rules.test.yml", program="promtool", cwd=PROMETHEUS)
    run("check", "config", "--syntax-only", "prometheus.yml", program="promtool", cwd=PROMETHEUS)


def test_every_panel_has_data_from_the_compose_services(broker, postgres, prefix, tmp_path):
    require(shutil.which("prometheus"), "Prometheus is not installed")
    start = starter(broker, postgres.new_database(), prefix)
    with ExitStack() as stack:
        services = [stack.push(start(name)) for name in ("featurizer", "scorer", "gateway")]
        *_, gateway = (service.wait() for service in services)
        config = yaml.safe_load((PROMETHEUS / "prometheus.yml").read_text())
        (job,) = config["scrape_configs"]
        assert set(job.pop("dns_sd_configs")[0]["names"]) == {service.command[1] for service in services}
        job["static_configs"] = [{"targets": [f"127.0.0.1:{service.port}" for service in services]}]
        job["authorization"] = {"credentials": environment_of("gateway", {})["MOODWIRE_READ_KEY"]}
        config |= {"global": {"scrape_interval": "1s"}, "rule_files": [str(PROMETHEUS / "rules.yml")]}
        (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
        port = free_port()
        stack.enter_context(
            Child(
                [
                    "prometheus",
                    "--config.file=prometheus.yml",
                    "--storage.tsdb.path=data",
                    f"--web.listen-address=127.0.0.1:{port}",
                ],
                port,
                cwd=tmp_path,
            )
        )
        http = stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{port}"))

        def has_data(query):
            answer = http.get("/api/v1/query", params={"query": query})
            return answer.is_success and any(series["value"][1] != "NaN" for series in answer.json()["data"]["result"])

        eventually(lambda: has_data("sum(up) == 3"))
        gateway.http.put("/v1/watch/Corvex")
        gateway.post_items("/v1/feedback", [{"text": "blorf", "label": "positive", "review": True}])
        environment = clean_environment(environment_of("demo", {"http://gateway:8000": gateway.url}))
        demo = subprocess.Popen([MOODWIRE, *COMPOSE["services"]["demo"]["command"]], env=environment)
        stack.callback(lambda: (demo.terminate(), demo.wait()))
        panels = [panel for name in PANELS for panel in json.loads(build(name))["panels"]]

        def all_have_data():
            assert not [
                target["expr"] for panel in panels for target in panel["targets"] if not has_data(target["expr"])
            ]
            return panels

        eventually(all_have_data, 60, 1)


@pytest.mark.timeout(600)
def test_installed_from_a_wheel_without_torch(tmp_path):
    uv = str(Path(sys.executable).with_name("uv"))
    run("build", "--wheel", "--out-dir", tmp_path, ROOT, program=uv)
    run("venv", "--python", sys.executable, tmp_path / "venv", program=uv)
    python, command = (str(tmp_path / "venv" / "bin" / name) for name in ("python", "moodwire"))
    run("pip", "install", "--python", python, *tmp_path.glob("*.whl"), program=uv, cwd=tmp_path)
    assert not [
        path.name
        for path in tmp_path.glob("venv/lib/*/site-packages/*")
        if path.name in ("torch", "shared", "services")
    ]
    text = "supercalifragilistic and wonderful"
    assert run("score", "-", stdin=text, program=command, cwd=tmp_path).stdout == run("score", "-", stdin=text).stdout
    (tmp_path / "a.csv").write_text("text,label\nhi,pos\n")
    assert "`train` extra" in run("train", "a.csv", program=command, cwd=tmp_path, check=False).stderr
    with Service("serve", "--demo", program=command, cwd=tmp_path) as server:
        eventually(lambda: server.count() and server.http.get("/static/main.js").is_success, 120)  # it compiles
