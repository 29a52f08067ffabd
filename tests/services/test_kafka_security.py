"""SASL over mutual TLS, against a broker that allows exactly the rights that docs/kafka.md lists."""

import re
import subprocess
import time
from contextlib import ExitStack, closing

import pytest
from kafka import KafkaAdminClient
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ResourcePattern,
    ResourceType,
    ScramMechanism,
    UserScramCredentialUpsertion,
)
from kafka.admin import ACLResourcePatternType as Pattern

from deploy.broker.broker import missing_programs
from tests.launchers import Broker, Service, eventually, free_port
from tests.support import ROOT, require, run

ROLES = ("featurizer", "scorer", "gateway")
USERS = (*ROLES, "nobody", "reader", "blind")


def documented_rights():
    table = re.findall(
        r"^\| `(\w+)` \| (Read|Write) \| (topics|groups) (.+) \|$", (ROOT / "docs/kafka.md").read_text(), re.M
    )
    return [(role, right, kind, name) for role, right, kind, names in table for name in re.findall(r"`(.+?)`", names)]


def all_but_reading():
    own = [(right, kind, name) for role, right, kind, name in documented_rights() if role == "featurizer"]
    return [
        ("blind", "Describe" if (kind, name) == ("topics", "tweets") else right, kind, name)
        for right, kind, name in own
    ]


def grant(user, right, kind, name):
    resource = ResourcePattern(
        ResourceType[kind[:-1].upper()],
        f"moodwire.{name.rstrip('*')}",
        Pattern.PREFIXED if "*" in name else Pattern.LITERAL,
    )
    return ACL(f"User:{user}", "*", ACLOperation[right.upper()], ACLPermissionType.ALLOW, resource)


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    require(not missing_programs(), "Kafka needs Java and Maven")
    folder, (plain, secure, controller) = tmp_path_factory.mktemp("secured"), (free_port() for _ in range(3))
    request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=broker -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem"
    subprocess.run(["openssl", *request.split()], cwd=folder, check=True, capture_output=True)
    (folder / "both.pem").write_text((folder / "key.pem").read_text() + (folder / "ca.pem").read_text())
    passwords = " ".join(f'user_{user}="{user}-secret"' for user in USERS)
    overrides = {
        "listeners": f"PLAINTEXT://127.0.0.1:{plain},SASL_SSL://127.0.0.1:{secure},CONTROLLER://127.0.0.1:{controller}",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": "org.apache.kafka.common.security.scram.ScramLoginModule required;",
        "listener.name.sasl_ssl.ssl.client.auth": "required",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": str(folder / "ca.pem"),
        "listener.name.sasl_ssl.plain.sasl.jaas.config": f"org.apache.kafka.common.security.plain.PlainLoginModule required {passwords};",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": str(folder / "both.pem"),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
    }
    with Broker(folder, overrides, plain, controller) as broker:
        with closing(KafkaAdminClient(bootstrap_servers=broker.address, bootstrap_timeout_ms=60_000)) as admin:
            topics = {name for _, _, kind, name in documented_rights() if kind == "topics"}
            admin.create_topics({f"moodwire.{name}": {"num_partitions": 1} for name in topics}, wait_for_metadata=True)
            scram = UserScramCredentialUpsertion("gateway", ScramMechanism.SCRAM_SHA_512, "scram-secret")
            admin.alter_user_scram_credentials([scram])
            admin.create_acls(
                [
                    grant(*right)
                    for right in (*documented_rights(), ("reader", "Read", "topics", "tweets"), *all_but_reading())
                ]
            )
        yield lambda user: {
            "MOODWIRE_KAFKA": f"127.0.0.1:{secure}",
            "MOODWIRE_KAFKA_PROTOCOL": "SASL_SSL",
            "MOODWIRE_KAFKA_CA_FILE": str(folder / "ca.pem"),
            "MOODWIRE_KAFKA_CERT_FILE": str(folder / "ca.pem"),
            "MOODWIRE_KAFKA_KEY_FILE": str(folder / "key.pem"),
            "MOODWIRE_KAFKA_USERNAME": user,
            "MOODWIRE_KAFKA_PASSWORD": f"{user}-secret",
        }


def test_the_documented_rights_are_enough(secured, tmp_path):
    with ExitStack() as stack:
        services = [
            stack.enter_context(Service(role, "--data-dir", tmp_path, environment=secured(role))) for role in ROLES
        ]
        services[-1].post_items("/v1/posts", ["I love it"])
        services[-1].post_items("/v1/feedback", [{"text": "blorf", "label": "positive"}])
        eventually(lambda: services[-1].count() == 1 and services[-1].get("/v1/model")["labels_learnt"] == 1, 60)
        assert all(service.is_ready() for service in services)
    assert not re.search("denied|secret", "".join(service.log for service in services))


def test_scram_logs_in(secured):
    scram = {"MOODWIRE_KAFKA_MECHANISM": "scram-sha-512", "MOODWIRE_KAFKA_PASSWORD": "scram-secret"}
    assert "1 published" in run("publish", "-", stdin="hello", environment=secured("gateway") | scram).stderr


def test_a_denied_right_is_named(secured):
    def publishing(environment):
        return run("publish", "-", stdin="hello", environment=environment, check=False).stderr

    assert "denied Describe on the topic moodwire.tweets" in publishing(secured("nobody"))
    assert "denied Write on the topic moodwire.tweets" in publishing(secured("reader"))
    refused = publishing({**secured("gateway"), "MOODWIRE_KAFKA_PASSWORD": "wrong-secret"})
    assert ("uthenticat" in refused, "wrong-secret" in refused) == (True, False), refused


def test_a_consumer_that_may_not_read_stays_unready(secured, tmp_path):
    service = Service("featurizer", "--data-dir", tmp_path, environment=secured("blind"))
    try:
        eventually(lambda: "denied Read on the topic moodwire.tweets" in service.log, 60)
        assert not any(time.sleep(0.3) or service.is_ready() for _ in range(10))
    finally:
        service.stop()
