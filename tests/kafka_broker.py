"""A real Kafka broker on loopback: one KRaft node, run from the jars that `.ci/run` fetches with Maven."""

import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.servers import eventually, free_ports, missing, program, running

JARS = Path(os.environ.get("KAFKA_JARS") or Path(__file__).parents[1] / ".venv-ci" / "kafka")
USER, PASSWORD = "analyst", "dummy-password"
_PROTOCOLS = {"OPEN": "PLAINTEXT", "LOGIN": "SASL_PLAINTEXT", "TLS": "SASL_SSL", "CONTROLLER": "PLAINTEXT"}
_SECURITY = "org.apache.kafka.common.security"


class Broker:
    """`hosts` has the address of each listener: OPEN, LOGIN (SASL PLAIN) and TLS (SCRAM-SHA-512 over TLS)."""

    def __init__(self, folder):
        if not any(JARS.glob("kafka_*.jar")):
            missing(f"Kafka's jars are not in {JARS}")
        self._folder, self._running = folder, ExitStack()
        self._java = [program("java"), "-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
        self._java += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", f"{JARS}/*"]
        ports = free_ports(len(_PROTOCOLS))
        self.hosts = {name: f"127.0.0.1:{port}" for name, port in zip(_PROTOCOLS, ports, strict=True)}
        self.certificate, self._config = folder / "certificate.pem", folder / "server.properties"
        self._make_certificate()
        self._config.write_text("".join(f"{name}={value}\n" for name, value in self._settings().items()))
        command = [*self._java, "kafka.tools.StorageTool", "format", "-t", "A" * 21 + "Q", "-c", self._config]
        login = f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]"
        subprocess.run([*command, "--add-scram", login], check=True, capture_output=True)

    def _make_certificate(self):
        command = [program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=tests"]
        command += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key := self._folder / "key.pem"]
        subprocess.run([*command, "-out", self.certificate], check=True, capture_output=True)
        key.write_text(key.read_text() + self.certificate.read_text())

    def _settings(self):
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "log.dirs": self._folder / "data",
            "listeners": ",".join(f"{name}://{host}" for name, host in self.hosts.items()),
            "listener.security.protocol.map": ",".join(map(":".join, _PROTOCOLS.items())),
            "inter.broker.listener.name": "OPEN",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{self.hosts['CONTROLLER']}",
            "listener.name.login.sasl.enabled.mechanisms": "PLAIN",
            "listener.name.login.plain.sasl.jaas.config": (
                f'{_SECURITY}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
            ),
            "listener.name.tls.sasl.enabled.mechanisms": "SCRAM-SHA-512",
            "listener.name.tls.scram-sha-512.sasl.jaas.config": (
                f"{_SECURITY}.scram.ScramLoginModule required;"
            ),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self._folder / "key.pem",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            # So that compaction, and a restart after a kill, take seconds.
            "log.cleaner.backoff.ms": 200,
            "log.cleaner.dedupe.buffer.size": 4 << 20,
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 4000,
        }

    def start(self):
        self._running.enter_context(running([*self._java, "kafka.Kafka", self._config], self._folder / "log"))
        for host in self.hosts.values():
            eventually(lambda host=host: socket.create_connection(tuple(host.split(":"))).close())

    def kill(self):
        self._running.close()


@contextmanager
def kafka_broker(folder):
    broker = Broker(folder)
    try:
        broker.start()
        yield broker
    finally:
        broker.kill()
