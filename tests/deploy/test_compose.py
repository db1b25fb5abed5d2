"""The Compose files, as Compose reads them. That needs no engine."""

import json
from pathlib import Path

import pytest
from cluster import DEPLOY
from processes import bare_environment, call
from running import require


@pytest.mark.parametrize("files", [["compose.yaml"], ["compose.yaml", "compose.gpu.yaml"]])
def test_prometheus_finds_the_server_and_only_loopback_finds_either(files: list[str]) -> None:
    require("docker-compose")
    command = ["docker-compose", *(f"--file={DEPLOY / file}" for file in files)]
    services = json.loads(call([*command, "config", "--format=json"], bare_environment()))[
        "services"
    ]
    assert {port["host_ip"] for s in services.values() for port in s["ports"]} == {"127.0.0.1"}

    dockerfile = Path(services["vernier"]["build"]["context"], "Dockerfile")
    assert "VERNIER_HTTP_LISTEN=0.0.0.0:7451" in dockerfile.read_text()
    configuration = Path(services["prometheus"]["volumes"][0]["source"], "prometheus.yml")
    assert "vernier:7451" in configuration.read_text()
