"""The files of deploy/monitoring, with a real Prometheus that scrapes real servers."""

import json
import math
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import pytest
from serving import Program, Start, eventually, fetch

HERE = Path(__file__).parent
DEPLOY = HERE.parents[1] / "deploy" / "monitoring"

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["prometheus", "promtool", "openssl"])),
    reason="prometheus, promtool or openssl is not in PATH",
)


def ask(prometheus: str, path: str, **parameters: str) -> Any:
    status, body = fetch(prometheus, f"/api/v1/{path}?{urlencode(parameters)}")
    assert status == 200, body
    return json.loads(body)["data"]


def values(prometheus: str, query: str) -> list[float]:
    found = (
        float(series["value"][1]) for series in ask(prometheus, "query", query=query)["result"]
    )
    return [value for value in found if not math.isnan(value)]


def test_promtool_accepts_the_configuration_and_the_rules() -> None:
    subprocess.run(["promtool", "check", "config", DEPLOY / "prometheus.yml"], check=True)


def test_each_alert_fires_on_its_fault_and_not_on_a_sound_server() -> None:
    cases = HERE / "alerts_test.yml"
    subprocess.run(["promtool", "test", "rules", cases], check=True)
    alerts = re.findall(r"alert: (\w+)", (DEPLOY / "alerts.yml").read_text())
    assert sorted(re.findall(r'alertname="(\w+)"', cases.read_text())) == sorted(alerts)


def test_promtool_accepts_the_metrics_whatever_a_set_is_named(start: Start, points: Path) -> None:
    server = start().await_ready()
    server.run("load", 'a"} 1 \\', points)
    page = fetch(server.http, "/metrics")[1]
    assert 'vernier_set_points{set="a\\"} 1 \\\\"} 3' in page
    subprocess.run(["promtool", "check", "metrics"], input=page, text=True, check=True)


def test_every_query_of_the_dashboard_has_data(
    start: Start, children: list[Program], points: Path, tmp_path: Path
) -> None:
    writer = start().await_ready()
    writer.run("load", "a", points)
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True)
    reader = start("--tls-cert", certificate, "--tls-key", key, role="--follow").await_ready()

    shipped = (DEPLOY / "prometheus.yml").read_text()
    configuration = tmp_path / "prometheus.yml"
    targets = f'"{writer.http}", "{reader.http}"'
    configuration.write_text(shipped.replace('"vernier:7451"', targets).replace("15s", "250ms"))
    shutil.copy(DEPLOY / "alerts.yml", tmp_path)
    flags = [f"--config.file={configuration}", f"--storage.tsdb.path={tmp_path / 'series'}"]
    children.append(Program("prometheus", "--web.listen-address=127.0.0.1:0", *flags))
    prometheus = children[-1].find(r"Listening on.*address=([\d.:]+)")
    eventually(lambda: fetch(prometheus, "/-/ready")[0] == 200)
    eventually(lambda: values(prometheus, "up") == [1, 1])

    for via in ("calls", "pipeline"):
        writer.run("bench", "--set", "a", "--via", via, "--concurrency", "4", "--duration", "0.3")
    writer.run("drop", "missing", check=False)
    (now,) = values(prometheus, "vector(time())")
    eventually(lambda: values(prometheus, f"min(timestamp(up)) > {now}"))

    dashboard = json.loads((DEPLOY / "dashboard.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    assert len(queries) > 20
    for query in queries:
        filled = query.replace("$instance", ".*").replace("$__rate_interval", "5m")
        assert values(prometheus, filled), query

    (group,) = ask(prometheus, "rules")["groups"]
    assert {rule["health"] for rule in group["rules"]} == {"ok"}
    assert ask(prometheus, "alerts")["alerts"] == []

    # The rules and the manual name only metrics that exist, and the manual names them all.
    def named(text: str) -> set[str]:
        return {
            re.sub("_(bucket|sum|count)$", "", n)
            for n in re.findall(r"\b(?:vernier|process)_\w+", text)
        }

    served = named(" ".join(ask(prometheus, "label/__name__/values")))
    assert named((DEPLOY / "alerts.yml").read_text()) <= served
    assert named((HERE.parents[1] / "docs" / "monitoring.md").read_text()) == served
