"""A real API server and etcd. With no controllers and no nodes, they store objects and run none."""

import base64
import json
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from processes import bare_environment, call, daemon, free_ports
from running import ROOT

DEPLOY = ROOT / "deploy"
CHART = DEPLOY / "helm" / "vernier"

Object = dict[str, Any]


@contextmanager
def start_cluster(folder: Path) -> Iterator[dict[str, str]]:
    """Gives the environment in which helm and kubectl know this cluster and no other."""
    port, etcd_port, peer_port = free_ports(3)
    etcd_url, peer_url = f"http://127.0.0.1:{etcd_port}", f"http://127.0.0.1:{peer_port}"
    env = bare_environment(HOME=str(folder), KUBECONFIG=str(folder / "kubeconfig"))
    token = secrets.token_hex()
    (folder / "users.csv").write_text(f"{token},admin,admin,system:masters\n")
    call(["openssl", "genrsa", "-out", folder / "accounts.key", "2048"], env)
    cluster = {
        "server": f"https://127.0.0.1:{port}",
        "certificate-authority": str(folder / "apiserver.crt"),
    }
    kubeconfig = {
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "kubeconfig").touch(mode=0o600)
    (folder / "kubeconfig").write_text(json.dumps(kubeconfig))

    etcd = [
        "etcd",
        f"--data-dir={folder}/etcd",
        f"--listen-client-urls={etcd_url}",
        f"--advertise-client-urls={etcd_url}",
        f"--listen-peer-urls={peer_url}",
        f"--initial-advertise-peer-urls={peer_url}",
        f"--initial-cluster=default={peer_url}",
    ]
    apiserver = [
        "kube-apiserver",
        f"--etcd-servers={etcd_url}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",  # The others refuse loopback.
        f"--secure-port={port}",
        f"--cert-dir={folder}",
        f"--token-auth-file={folder}/users.csv",
        "--authorization-mode=RBAC",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--service-account-issuer=https://127.0.0.1",
        f"--service-account-key-file={folder}/accounts.key",
        f"--service-account-signing-key-file={folder}/accounts.key",
        "--disable-admission-plugins=ServiceAccount",  # No controller makes the default account.
    ]

    def reach_etcd() -> None:
        socket.create_connection(("127.0.0.1", etcd_port)).close()

    def reach_apiserver() -> None:
        call(["kubectl", "get", "--raw=/readyz"], env)

    with (
        daemon(etcd, env, folder / "etcd.log", reach_etcd),
        daemon(apiserver, env, folder / "apiserver.log", reach_apiserver),
    ):
        yield env


@dataclass
class Release:
    """One release of the chart, in a namespace of its own."""

    env: dict[str, str]
    namespace: str
    name: str = "vernier"

    def kubectl(self, *arguments: str, stdin: str = "") -> str:
        return call(["kubectl", "-n", self.namespace, *arguments], self.env, stdin)

    def helm(self, *arguments: str | Path, stdin: str = "") -> str:
        return call(["helm", "-n", self.namespace, *arguments], self.env, stdin)

    def install(self, **values: object) -> None:
        self.helm("install", self.name, CHART, "--values=-", stdin=json.dumps(values))

    def upgrade(self, **values: object) -> None:
        self.helm("upgrade", self.name, CHART, "--values=-", stdin=json.dumps(values))

    def get(self, kind: str, name: str) -> Object:
        return json.loads(self.kubectl("get", kind, name, "-o=json"))

    def every(self, kinds: str) -> list[Object]:
        selector = f"--selector=app.kubernetes.io/instance={self.name}"
        return json.loads(self.kubectl("get", kinds, selector, "-o=json"))["items"]

    def secret(self, name: str) -> dict[str, str]:
        return decoded(self.get("secret", name))

    def credentials(self) -> dict[str, dict[str, str]]:
        """The contents of each generated Secret, by its name."""
        return {secret["metadata"]["name"]: decoded(secret) for secret in self.every("secrets")}


def decoded(secret: Object) -> dict[str, str]:
    return {key: base64.b64decode(value).decode() for key, value in secret["data"].items()}
