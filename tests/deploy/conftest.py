"""Starts one cluster for the session, and gives each test a namespace in it.

Tests skip without helm, kubectl, kube-apiserver and etcd.
"""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest
from cluster import Release, start_cluster
from node import Node
from running import require


@pytest.fixture(scope="session")
def cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[dict[str, str]]:
    require("helm", "kubectl", "kube-apiserver", "etcd", "openssl")
    with start_cluster(tmp_path_factory.mktemp("cluster")) as env:
        yield env


@pytest.fixture
def release(cluster: dict[str, str]) -> Release:
    release = Release(cluster, f"test-{secrets.token_hex(4)}")
    release.kubectl("create", "namespace", release.namespace)
    return release


@pytest.fixture
def node(programs: Path, release: Release, tmp_path: Path) -> Iterator[Node]:
    with ExitStack() as stack:
        yield Node(release, programs, tmp_path, stack)
