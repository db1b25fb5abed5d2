"""Runs a server on loopback, and reads its log and its HTTP port."""

import http.client
import queue
import re
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

PATIENCE = 120  # Seconds. Only a test that fails waits this long.


def eventually(attempt: Callable[[], T]) -> T:
    """The first result that is true."""
    end = time.monotonic() + PATIENCE
    while not (result := attempt()):
        assert time.monotonic() < end, "it never came to pass"
        time.sleep(0.05)
    return result


def fetch(address: str, path: str, method: str = "GET") -> tuple[int, str]:
    connection = http.client.HTTPConnection(address, timeout=PATIENCE)
    try:
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


class Program:
    """A child whose standard error is read as it comes."""

    def __init__(self, *command: str | Path) -> None:
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8")
        self.log: list[str] = []
        self._unread: queue.Queue[str | None] = queue.Queue()
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def find(self, pattern: str) -> str:
        """Reads up to a line that matches, and returns the last group."""
        while (line := self._unread.get(timeout=PATIENCE)) is not None:
            if match := re.search(pattern, line):
                return match[match.lastindex or 0]
        raise AssertionError(f"no {pattern!r} in:\n{''.join(self.log)}")

    def wait(self) -> int:
        status = self.process.wait(PATIENCE)
        self._reader.join()
        return status

    def _read(self) -> None:
        assert self.process.stderr
        with self.process.stderr as lines:
            for line in lines:
                self.log.append(line)
                self._unread.put(line)
        self._unread.put(None)


class Server(Program):
    def __init__(self, program: Path, host: str, *flags: str | Path) -> None:
        ports = ["--listen", "127.0.0.1:0", "--http-listen", f"{host}:0"]
        super().__init__(program, *ports, "--backend", "cpu", *flags)
        self._client = program.with_name("vernier")
        self.http = self.address = ""

    def await_http(self) -> "Server":
        self.http = self.find(r"Serving probes and metrics on ([\[\]\d.:]+)")
        return self

    def await_ready(self) -> "Server":
        self.address = self.find(r"Listening on ([\d.:]+)")
        return self

    def command(self, *arguments: str | Path) -> list[str | Path]:
        return [self._client, "--server", self.address, *arguments]

    def run(self, *arguments: str | Path, check: bool = True) -> str:
        """Runs the `vernier` command, and returns what it prints."""
        command = self.command(*arguments)
        return subprocess.run(
            command, stdout=subprocess.PIPE, text=True, check=check, timeout=PATIENCE
        ).stdout

    def metrics(self) -> dict[str, float]:
        """By name and labels, as they are written."""
        lines = fetch(self.http, "/metrics")[1].split("\n")[:-1]
        series = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in series}


Start = Callable[..., Server]
