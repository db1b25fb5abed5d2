"""Runs a server, or any other program."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def require(*programs: str) -> None:
    for program in programs:
        if shutil.which(program) is None:
            pytest.skip(f"{program} is not installed")


def run(*command: str | Path, cwd: Path | None = None, **variables: str | Path) -> str:
    """Returns the standard output of a command that must succeed."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        pytest.fail(f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


@contextlib.contextmanager
def serve(programs: Path) -> Iterator[str]:
    """Gives the address of a new, empty server."""
    with tempfile.TemporaryDirectory() as folder:
        command = [f"{programs}/vernier-server", "--listen", "127.0.0.1:0", "--data-dir", folder]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            log = server.stderr or ()
            # A full pipe would stop the server.
            relay = threading.Thread(target=lambda: sys.stderr.writelines(log))
            try:
                address = _read_address(log)
                relay.start()
                yield address
            finally:
                server.terminate()
                if relay.is_alive():
                    relay.join()


def _read_address(log: Iterable[str]) -> str:
    lines = ""
    for line in log:
        if listening := re.search(r"Listening on (\S+)", line):
            return listening[1]
        lines += line
    raise RuntimeError(f"the server did not start:\n{lines}")
