"""Starts servers of a test's own."""

from collections.abc import Iterator
from pathlib import Path

import pytest
from serving import Program, Server, Start


@pytest.fixture
def children() -> Iterator[list[Program]]:
    """Those that are put here end with the test."""
    started: list[Program] = []
    yield started
    for child in started:
        child.process.kill()
        child.wait()


@pytest.fixture
def start(programs: Path, tmp_path: Path, children: list[Program]) -> Start:
    """Starts a server on the test's data directory, and returns once its HTTP port answers."""

    def start(
        *flags: str | Path,
        role: str = "--data-dir",
        folder: str = "data",
        program: str = "vernier-server",
        host: str = "127.0.0.1",
    ) -> Server:
        server = Server(programs / program, host, role, tmp_path / folder, *flags)
        children.append(server)
        return server.await_http()

    return start


@pytest.fixture
def points(tmp_path: Path) -> Path:
    file = tmp_path / "points.csv"
    file.write_text("0,0\n3,4\n6,8\n")
    return file
