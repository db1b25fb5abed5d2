"""Starts a server for the session, and finds the public data.

VERNIER_BIN names the folder of `vernier` and `vernier-server`, and VERNIER_TEST_DATA the folder of
data. Tests skip without them. The server reads VERNIER_BACKEND itself.
"""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from command import Vernier


def folder_named_by(variable: str) -> Path:
    if variable not in os.environ:
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def data() -> Path:
    return folder_named_by("VERNIER_TEST_DATA")


@pytest.fixture(scope="session")
def vernier(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Vernier]:
    programs = folder_named_by("VERNIER_BIN")
    command = [str(programs / "vernier-server"), "--listen", "127.0.0.1:0"]
    command += ["--data-dir", str(tmp_path_factory.mktemp("data"))]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = read_address(server)
            yield Vernier(programs / "vernier", address, tmp_path_factory.mktemp("queries"))
        finally:
            server.terminate()


def read_address(server: subprocess.Popen[str]) -> str:
    log = ""
    for line in server.stderr or ():
        if listening := re.search(r"Listening on (\S+)", line):
            return listening[1]
        log += line
    raise RuntimeError(f"the server did not start:\n{log}")
