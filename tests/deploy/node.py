"""Stands in for a kubelet: runs the pods that a release describes as local processes.

A container's command, variables, volumes and probes are those that the API server holds. Only paths
and addresses change: each mount becomes a folder, and each port a free one on loopback.
"""

import os
import re
import subprocess
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path

from cluster import Object, Release
from processes import CommandError, call, daemon, free_ports


@dataclass
class Container:
    spec: Object
    labels: dict[str, str]
    ports: dict[str, int]  # The local ones, by name.
    command: list[str]
    env: dict[str, str]
    process: subprocess.Popen[bytes] = field(init=False)

    def exec(self, *command: str, stdin: str = "") -> str:
        return call(command, self.env, stdin)

    def probe(self, kind: str) -> None:
        request = self.spec[kind]["httpGet"]
        connection = HTTPConnection("127.0.0.1", self.ports[request["port"]])
        connection.request("GET", request["path"])
        status = connection.getresponse().status
        connection.close()
        if status != 200:
            raise CommandError(f"{kind} got {status}")


@dataclass
class Node:
    release: Release
    programs: Path
    folder: Path
    stack: ExitStack
    servers: dict[str, Container] = field(default_factory=dict)  # By the pod's name.

    def start(self, stateful_set: str) -> Container:
        """Starts its first pod, and waits until that is ready."""
        template = self.release.get("statefulset", stateful_set)["spec"]["template"]
        (spec,) = template["spec"]["containers"]
        server = self._create(template, spec)
        # The CLI's default, which is the pod's own server.
        server.env["VERNIER_SERVER"] = f"127.0.0.1:{server.ports['grpc']}"
        log = self.folder / f"{stateful_set}.log"
        server.process = self.stack.enter_context(
            daemon(server.command, server.env, log, lambda: server.probe("readinessProbe"))
        )
        self.servers[f"{stateful_set}-0"] = server
        return server

    def complete(self, job: str) -> str:
        """Runs its containers in turn, and gives the output of the last."""
        template = self.release.get("job", job)["spec"]["template"]
        for spec in template["spec"]["initContainers"] + template["spec"]["containers"]:
            container = self._create(template, spec)
            output = container.exec(*container.command)
        return output

    def sync_secrets(self) -> None:
        """Brings the mounted Secrets up to date."""
        for folder in self.folder.glob("secret-*"):
            self._project(folder.name.removeprefix("secret-"), folder)

    def _create(self, template: Object, spec: Object) -> Container:
        volumes = {volume["name"]: volume for volume in template["spec"]["volumes"]}
        local = {m["mountPath"]: str(self._mount(volumes[m["name"]])) for m in spec["volumeMounts"]}
        declared = spec.get("ports", [])
        ports = {}
        for port, free in zip(declared, free_ports(len(declared)), strict=True):
            ports[port["name"]] = free
            local[f"0.0.0.0:{port['containerPort']}"] = f"127.0.0.1:{free}"
        known = re.compile("|".join(map(re.escape, local)))

        def localize(text: str) -> str:
            text = known.sub(lambda match: local[match[0]], text)
            text = re.sub(rf"([\w-]+)\.{self.release.namespace}\.svc:(\d+)", self._resolve, text)
            assert set(re.findall(r"([^=]*):\d+$", text)) <= {"127.0.0.1"}, f"not local: {text}"
            return text

        env = {variable["name"]: localize(variable["value"]) for variable in spec["env"]}
        env["PATH"] = f"{self.programs}{os.pathsep}{os.environ['PATH']}"
        command = [localize(word) for word in spec["command"] + spec["args"]]
        return Container(spec, template["metadata"]["labels"], ports, command, env)

    def _resolve(self, address: re.Match[str]) -> str:
        service = self.release.get("service", address[1])["spec"]
        (target,) = (p["targetPort"] for p in service["ports"] if p["port"] == int(address[2]))
        selector = service["selector"].items()
        (server,) = (s for s in self.servers.values() if selector <= s.labels.items())
        return f"127.0.0.1:{server.ports[target]}"

    def _mount(self, volume: Object) -> Path:
        if claim := volume.get("persistentVolumeClaim"):
            uid = self.release.get("pvc", claim["claimName"])["metadata"]["uid"]
            (self.folder / uid / "lost+found").mkdir(parents=True, exist_ok=True)
            return self.folder / uid
        secret = volume.get("secret", {})
        if secret and "items" not in secret:
            folder = self.folder / f"secret-{secret['secretName']}"
            self._project(secret["secretName"], folder)
            return folder
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        for item in secret.get("items", []):
            text = self.release.secret(secret["secretName"])[item["key"]]
            (folder / item["path"]).write_text(text)
        return folder

    def _project(self, secret: str, folder: Path) -> None:
        """As the kubelet does: each key is a link through `..data`, which changes in one step."""
        folder.mkdir(exist_ok=True)
        version = Path(tempfile.mkdtemp(dir=folder))
        for key, text in self.release.secret(secret).items():
            (version / key).write_text(text)
            if not (folder / key).is_symlink():
                (folder / key).symlink_to(f"..data/{key}")
        (folder / "..next").symlink_to(version.name)
        (folder / "..next").replace(folder / "..data")
