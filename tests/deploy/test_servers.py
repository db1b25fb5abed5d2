"""Real servers, started by the command lines and the Secrets that the chart made."""

import json
import re
import secrets
import shlex
import signal

import pytest
from cluster import Release
from node import Container, Node
from processes import CommandError, call, succeeds, wait_until

ON_CPU = {"gpus": 0, "args": ["--device-memory=1GB"]}
SERVERS = {"writer": ON_CPU, "readers": ON_CPU | {"replicas": 1, "drainSeconds": 0}}
ANSWER = "query,id,distance\n0,1,1\n0,0,4.242640687119285\n"


def follow_notes(release: Release, node: Node) -> str:
    """Runs the commands of the notes in bash, with the node in place of `exec` and `rollout`."""

    def enter(match: re.Match[str]) -> str:
        env = node.servers[match[1]].env
        return shlex.join(["env", *(f"{name}={value}" for name, value in env.items())])

    notes = release.helm("get", "notes", release.name)
    script = "\n".join(re.findall(r"^  (.*kubectl .*|umask .*)$", notes, re.MULTILINE))
    script = re.sub(r"kubectl -n \S+ exec -i (\S+) --", enter, script)
    script = re.sub(r"rollout status (\S+)", r"get \1 >/dev/null", script)
    return call(["bash", "-eo", "pipefail", "-c", script], release.env, cwd=node.folder)


def ask(server: Container, *flags: str) -> str:
    return server.exec("vernier", "knn", "first-query", "-", "-k", "2", *flags, stdin="3,3\n")


@pytest.mark.parametrize("mutual", [False, True])
def test_the_first_query_is_answered_across_an_upgrade(
    release: Release, node: Node, mutual: bool
) -> None:
    release.install(**SERVERS, tls={"mutual": mutual})
    reader = node.start("vernier-reader")  # Nothing makes the writer come first.
    writer = node.start("vernier-writer")
    assert follow_notes(release, node) == ANSWER
    wait_until(lambda: succeeds(lambda: ask(reader)))
    assert ask(reader) == ANSWER
    for server in (reader, writer):
        server.probe("startupProbe")
        server.probe("livenessProbe")

    release.upgrade(**SERVERS, tls={"mutual": mutual}, server={"logFormat": "text"})
    for server in (reader, writer):
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait() == 0

    # The files that the notes fetched before the upgrade still let a caller in.
    files = {"--ca-file": "ca.crt", "--token-file": "read.token"}
    if mutual:
        files |= {"--cert-file": "client.crt", "--key-file": "client.key"}
    flags = [f"{flag}={node.folder / name}" for flag, name in files.items()]
    for role in ("writer", "reader"):
        assert ask(node.start(f"vernier-{role}"), *flags) == ANSWER
    assert follow_notes(release, node) == ANSWER


def test_the_certificate_has_the_names_that_callers_use(release: Release, node: Node) -> None:
    release.install(**SERVERS, tls={"extraNames": ["vernier.example.com"]})
    writer = node.start("vernier-writer")
    domain = f"{release.namespace}.svc"
    for name in (
        "localhost",
        "vernier.example.com",
        "vernier-writer",
        f"vernier-reader.{domain}.cluster.local",
        f"vernier-reader-pods.{domain}",
        f"vernier-reader-7.vernier-reader-pods.{domain}",
    ):
        writer.exec("vernier", "list", f"--server-name={name}")
    with pytest.raises(CommandError):
        writer.exec("vernier", "list", "--server-name=other.example.com")


def test_tokens_have_roles_and_rotate_without_a_restart(release: Release, node: Node) -> None:
    release.install(**SERVERS)
    writer = node.start("vernier-writer")
    follow_notes(release, node)
    old = f"--token-file={node.folder / 'read.token'}"
    assert ask(writer, old) == ANSWER
    with pytest.raises(CommandError, match="token"):
        writer.exec("vernier", "drop", "first-query", old)

    token = secrets.token_hex()
    rotation = json.dumps({"stringData": {"tokens": token}})
    release.kubectl("patch", "secret", "vernier-read-tokens", "--patch", rotation)
    node.sync_secrets()
    wait_until(lambda: not succeeds(lambda: ask(writer, old)))
    (node.folder / "new.token").write_text(token)
    assert ask(writer, f"--token-file={node.folder / 'new.token'}") == ANSWER


def test_the_job_measures_its_own_set_and_a_named_one(release: Release, node: Node) -> None:
    brief = ["--concurrency=2", "--duration=0.2"]
    release.install(**SERVERS, bench={"enabled": True, "args": [*brief, "--points=500"]})
    writer = node.start("vernier-writer")
    reader = node.start("vernier-reader")
    assert "calls/s" in node.complete("vernier-bench-1")

    writer.exec("vernier", "load", "first-query", "-", stdin="0,0\n3,4\n")
    wait_until(lambda: succeeds(lambda: ask(reader)))
    release.upgrade(**SERVERS, bench={"enabled": True, "args": brief, "set": "first-query"})
    assert "calls/s" in node.complete("vernier-bench-2")
