"""What the chart leaves in a real API server."""

import json

import pytest
from cluster import DEPLOY, Release
from processes import CommandError

TOKENS = {"vernier-read-tokens", "vernier-write-tokens"}


def test_credentials_outlive_upgrade_rollback_and_reinstall(release: Release) -> None:
    mutual = {"mutual": True}
    release.install(tls=mutual, storage={"accessMode": "ReadWriteMany"})
    first = release.credentials()
    assert first.keys() == TOKENS | {"vernier-ca", "vernier-tls", "vernier-client-tls"}
    assert first["vernier-read-tokens"] != first["vernier-write-tokens"]

    release.upgrade(tls=mutual, readers={"replicas": 3}, image={"tag": "next"})
    assert release.get("statefulset", "vernier-reader")["spec"]["replicas"] == 3
    assert release.credentials() == first

    rotation = json.dumps({"stringData": {"tokens": "rotated\n"}})
    release.kubectl("patch", "secret", "vernier-read-tokens", "--patch", rotation)
    rotated = first | {"vernier-read-tokens": {"tokens": "rotated\n"}}
    release.helm("rollback", "vernier", "1")
    assert release.credentials() == rotated

    release.helm("uninstall", "vernier")
    release.install(tls=mutual)
    assert release.credentials() == rotated


def test_data_outlives_the_release(release: Release) -> None:
    release.install(readers={"replicas": 1}, storage={"className": "shared"})
    claim = release.get("pvc", "vernier-data")
    release.helm("uninstall", "vernier")
    assert not release.every("statefulsets,services")
    assert release.get("pvc", "vernier-data") == claim

    release.install()
    assert release.get("pvc", "vernier-data")["spec"] == claim["spec"]


def test_a_new_name_gets_a_certificate_from_the_same_authority(release: Release) -> None:
    release.install()
    before = release.credentials()
    release.upgrade(tls={"extraNames": ["vernier.example.com"]})
    after = release.credentials()
    assert {name for name in before if before[name] != after[name]} == {"vernier-tls"}
    assert after["vernier-tls"]["ca.crt"] == before["vernier-tls"]["ca.crt"]


def test_existing_secrets_and_claim_replace_the_generated_ones(release: Release) -> None:
    release.install(
        tls={"existingSecret": "a", "mutual": True, "existingClientSecret": "b", "publicCA": True},
        tokens={"existingReadSecret": "c", "existingWriteSecret": "d"},
        storage={"existingClaim": "e"},
        bench={"enabled": True},
    )
    assert not release.every("secrets,pvc")
    volumes = release.get("statefulset", "vernier-writer")["spec"]["template"]["spec"]["volumes"]
    assert {v["secret"]["secretName"] for v in volumes if "secret" in v} == set("abcd")
    assert volumes[0]["persistentVolumeClaim"]["claimName"] == "e"


def test_one_pod_writes_and_each_server_has_its_gpus(release: Release) -> None:
    release.install(writer={"gpus": 2}, readers={"autoscaling": {"enabled": True}})
    writer, reader = (release.get("statefulset", f"vernier-{r}") for r in ("writer", "reader"))
    assert writer["spec"]["replicas"] == 1
    for workload, gpus, read_only in ((writer, "2", False), (reader, "1", True)):
        (server,) = workload["spec"]["template"]["spec"]["containers"]
        assert server["resources"]["limits"]["nvidia.com/gpu"] == gpus
        assert "--backend=cuda" in server["args"]
        assert server["volumeMounts"][0].get("readOnly", False) == read_only
        budget = release.get("pdb", workload["metadata"]["name"])
        assert budget["spec"]["selector"] == workload["spec"]["selector"]


def test_an_upgrade_leaves_the_autoscalers_count(release: Release) -> None:
    readers = {"autoscaling": {"enabled": True}}
    release.install(readers=readers)
    target = release.get("hpa", "vernier-reader")["spec"]["scaleTargetRef"]
    release.kubectl("scale", target["kind"], target["name"], "--replicas=5")
    release.upgrade(readers=readers, image={"tag": "next"})
    assert release.get("statefulset", "vernier-reader")["spec"]["replicas"] == 5


@pytest.mark.parametrize("name", ["search", "1.2-" + "x" * 49])
def test_every_pod_is_admitted_as_restricted(release: Release, name: str) -> None:
    standard = "pod-security.kubernetes.io/enforce=restricted"
    release.kubectl("label", "namespace", release.namespace, standard)
    release.name = name
    release.install(readers={"replicas": 1}, bench={"enabled": True})
    workloads = release.every("statefulsets,jobs")
    assert len(workloads) == 3
    for workload in workloads:
        pod = {"apiVersion": "v1", "kind": "Pod", **workload["spec"]["template"]}
        pod["metadata"]["name"] = workload["metadata"]["name"]
        release.kubectl("create", "--filename=-", stdin=json.dumps(pod))
        assert pod["spec"]["enableServiceLinks"] is False


def test_monitoring_wraps_the_rules_and_the_dashboard(release: Release) -> None:
    group = "monitoring.coreos.com"
    for kind in ("ServiceMonitor", "PrometheusRule"):
        plural = f"{kind.lower()}s"
        anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        version = {"name": "v1", "served": True, "storage": True}
        definition = {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.{group}"},
            "spec": {
                "group": group,
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": plural},
                "versions": [version | {"schema": {"openAPIV3Schema": anything}}],
            },
        }
        release.kubectl("apply", "--filename=-", stdin=json.dumps(definition))
    release.kubectl("wait", "crd", "--all", "--for=condition=Established")
    monitoring = {"serviceMonitor": True, "rules": True, "dashboard": True}
    release.install(readers={"replicas": 1}, monitoring=monitoring)

    monitor = release.get("servicemonitor", "vernier")["spec"]
    scraped = [
        service["metadata"]["name"]
        for service in release.every("services")
        if monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
        and monitor["endpoints"][0]["port"] in (port["name"] for port in service["spec"]["ports"])
    ]
    assert scraped == ["vernier-reader-pods", "vernier-writer-pods"]

    groups = release.get("prometheusrule", "vernier")["spec"]["groups"]
    alerts = [rule for group in groups for rule in group["rules"] if "alert" in rule]
    assert len(alerts) == (DEPLOY / "monitoring/alerts.yml").read_text().count("- alert:")
    (dashboard,) = release.get("configmap", "vernier-dashboard")["data"].values()
    assert json.loads(dashboard) == json.loads((DEPLOY / "monitoring/dashboard.json").read_text())


def test_readers_are_refused_on_a_volume_for_one_node(release: Release) -> None:
    release.install()
    with pytest.raises(CommandError, match="Readers need a ReadWriteMany volume"):
        release.upgrade(readers={"replicas": 1})


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"writer": {"replicas": 2}}, "replicas"),
        ({"readers": {"gpus": -1}}, "gpus"),
        ({"tls": {"existingSecrets": "a"}}, "existingSecrets"),
        ({"tls": {"publicCA": True}}, "tls.existingSecret"),
    ],
)
def test_bad_values_create_nothing(release: Release, values: dict, message: str) -> None:
    with pytest.raises(CommandError, match=message):
        release.install(**values)
    assert not release.every("secrets,pvc,statefulsets")
