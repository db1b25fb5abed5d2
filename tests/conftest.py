"""Finds the programs and the public data, and starts a server for the session.

VERNIER_BIN names the folder of `vernier` and `vernier-server`, and VERNIER_TEST_DATA the folder of
data. Tests skip without them. The server reads VERNIER_BACKEND itself.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from running import serve


def folder_named_by(variable: str) -> Path:
    if variable not in os.environ:
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def data() -> Path:
    return folder_named_by("VERNIER_TEST_DATA")


@pytest.fixture(scope="session")
def programs() -> Path:
    return folder_named_by("VERNIER_BIN")


@pytest.fixture(scope="session")
def address(programs: Path) -> Iterator[str]:
    with serve(programs) as listening:
        yield listening
