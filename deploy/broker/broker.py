"""Runs one Apache Kafka broker on 127.0.0.1, from the jars on Maven Central. Needs Java 17 and Maven."""

import argparse
import base64
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

HERE = Path(__file__).parent


def missing_programs() -> list[str]:
    return [program for program in ("java", "mvn") if not shutil.which(program)]


def jars() -> Path:
    pom = HERE / "pom.xml"
    folder = Path.home() / ".cache" / "moodwire" / f"kafka-{hashlib.sha256(pom.read_bytes()).hexdigest()[:8]}"
    if not folder.exists():
        print("Fetching Kafka's jars; this happens once.", file=sys.stderr)
        folder.parent.mkdir(parents=True, exist_ok=True)
        partial = Path(tempfile.mkdtemp(dir=folder.parent))
        subprocess.run(
            ["mvn", "-q", "-B", "-f", pom, "dependency:copy-dependencies", f"-DoutputDirectory={partial}"], check=True
        )
        partial.rename(folder)
    return folder


def prepare(folder: Path, port: int, controller_port: int, overrides: dict[str, str] | None = None) -> list[str]:
    """Formats `folder` if it is new, and gives the command that runs the broker."""
    properties = {
        "process.roles": "broker,controller",
        "node.id": "1",
        "listeners": f"PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller_port}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
        "controller.listener.names": "CONTROLLER",
        "controller.quorum.voters": f"1@127.0.0.1:{controller_port}",
        "log.dirs": (folder / "logs").resolve().as_posix(),
        "offsets.topic.replication.factor": "1",
        "offsets.topic.num.partitions": "3",
        "transaction.state.log.replication.factor": "1",
        "transaction.state.log.min.isr": "1",
        "transaction.state.log.num.partitions": "1",
        "share.coordinator.state.topic.replication.factor": "1",
        "share.coordinator.state.topic.min.isr": "1",
        "group.initial.rebalance.delay.ms": "0",
        "log.cleaner.dedupe.buffer.size": "16777216",
        "num.io.threads": "2",
        "num.network.threads": "2",
        **(overrides or {}),
    }
    folder.mkdir(parents=True, exist_ok=True)
    config = folder / "server.properties"
    config.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    # The quick compiler and the serial collector leave the most of two cores to moodwire.
    java = [
        "java",
        "-Xmx512m",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-Dlog4j2.level=ERROR",
        "-cp",
        f"{jars()}/*",
    ]
    if not (folder / "logs" / "meta.properties").exists():
        cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        subprocess.run(
            [*java, "kafka.tools.StorageTool", "format", f"--cluster-id={cluster}", "-c", config],
            check=True,
            stdout=subprocess.DEVNULL,
        )
    return [*java, "kafka.Kafka", str(config)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=9092)
    parser.add_argument("--folder", type=Path, default=HERE.parents[1] / "build" / "broker")
    arguments = parser.parse_args()
    if missing := missing_programs():
        sys.exit(f"The broker needs {' and '.join(missing)}. On Debian: apt-get install openjdk-17-jre-headless maven")
    command = prepare(arguments.folder, arguments.port, arguments.port + 1)
    print(
        f"Kafka is starting on 127.0.0.1:{arguments.port}, with its data in {arguments.folder}. Ctrl-C stops it.",
        flush=True,
    )
    os.execvp(command[0], command)
