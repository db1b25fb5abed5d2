"""Programs that the tests run on loopback, with none of the caller's environment."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

PATIENCE_SECONDS = 300


def bare_environment(**variables: str) -> dict[str, str]:
    """Has none of the caller's clusters, proxies or VERNIER_ variables."""
    return {"PATH": os.environ["PATH"], **variables}


def free_ports(count: int) -> list[int]:
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


class CommandError(Exception):
    """A command failed. Holds what it printed."""


def call(
    command: Sequence[str | Path], env: Mapping[str, str], stdin: str = "", cwd: Path | None = None
) -> str:
    done = subprocess.run(
        command,
        env=env,
        input=stdin,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
        check=False,
        cwd=cwd,
    )
    if done.returncode != 0:
        raise CommandError(done.stdout + done.stderr)
    return done.stdout


def succeeds(action: Callable[[], object]) -> bool:
    try:
        action()
    except (CommandError, OSError):
        return False
    return True


def wait_until(condition: Callable[[], bool]) -> None:
    """Polls for what another process does and does not announce."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.1)


@contextmanager
def daemon(
    command: Sequence[str | Path], env: Mapping[str, str], log: Path, probe: Callable[[], object]
) -> Iterator[subprocess.Popen[bytes]]:
    """Runs a program for the length of the block, which starts once `probe` succeeds."""
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=env, stdout=output, stderr=output) as process,
    ):
        try:
            wait_until(lambda: process.poll() is not None or succeeds(probe))
            assert process.poll() is None, log.read_text()
            yield process
        finally:
            process.kill()
