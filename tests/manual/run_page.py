#!/usr/bin/env python3
"""Runs the commands of a page of the manual against a real server.

    run_page.py BIN_FOLDER PAGE.md

The page's `sh` blocks run in order, in one shell and one new folder. Every command must succeed.
A `text` block right after one is what it must print, on both streams; there, `...` stands for any
text within a line, or alone for any lines. A block that shows a `vernier:` error must fail.

A block is left out if it builds or installs, names a server other than the default one, or comes
after a comment `<!-- not run: WHY -->`. If one needs a program that is missing, the others run and
the exit status is 77, which ctest reports as a skip.
"""

import contextlib
import dataclasses
import importlib.util
import itertools
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import sample_files

SKIPPED = 77
NEXT_BLOCK, FAILED = "\x1c", "\x1d"  # Marks in the output.
DEFAULT_ADDRESS = "127.0.0.1:7450"
BLOCK = re.compile(
    r"(?:<!-- not run: (?P<why>[^\n]*) -->\n+)?"
    r"^```sh\n(?P<commands>.*?)^```\n"
    r"(?:\n*```text\n(?P<output>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)
BUILDS = re.compile(
    r"^\s*(make|cmake|ctest|sudo|apt|apt-get|docker|helm|kubectl|git|pip)\b", re.MULTILINE
)
NAMES_A_SERVER = re.compile(
    r"--server|--readers|--listen|VERNIER_(SERVER|READERS|LISTEN)|:\d{4,5}\b"
)


@dataclasses.dataclass
class Block:
    line: int
    commands: str
    output: str | None
    why_not: str | None


def blocks_of(text: str) -> Iterator[Block]:
    for match in BLOCK.finditer(text):
        commands, why_not = match["commands"], match["why"]
        if BUILDS.search(commands):
            why_not = "it builds or installs"
        elif NAMES_A_SERVER.search(commands.replace(DEFAULT_ADDRESS, "")):
            why_not = "it names another server"
        line = text.count("\n", 0, match.start("commands"))
        yield Block(line, commands, match["output"], why_not)


def missing_program(commands: str, page: str) -> str | None:
    if "import numpy" in commands and not importlib.util.find_spec("numpy"):
        return "NumPy"
    # A page may call these through a function that an earlier block defined.
    for program in ("grpcurl", "jq"):
        used = re.search(rf"\b{program}\b", commands) or (
            re.search(r"^call ", commands, re.MULTILINE)
            and re.search(rf"^call\(\).*{program}", page, re.MULTILINE)
        )
        if used and not shutil.which(program):
            return program
    return None


def matches(shown: str, printed: str) -> bool:
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in shown.splitlines()
    )
    return re.fullmatch(pattern, printed) is not None


@contextlib.contextmanager
def process_group(command: list[str | Path], **options: Any) -> Iterator[Any]:
    """Runs a command, and at the end kills it and whatever it has started."""
    with subprocess.Popen(command, start_new_session=True, text=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def address_of(log_lines: Iterable[str]) -> str:
    log = ""
    for line in log_lines:
        log += line
        if found := re.search(r"Listening on (\S+)", line):
            return found[1]
    sys.exit(f"the server did not start:\n{log}")


def script_of(blocks: list[Block], address: str) -> str:
    lines = [
        "set -o pipefail",
        f'python3() {{ {shlex.quote(sys.executable)} "$@"; }}',
        # 141 is the status of a command whose reader, such as head, has had enough.
        f"trap '[ $? = 141 ] || printf {FAILED} >&2' ERR",
        # A job of the page's would hold the output open.
        "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT",
    ]
    for block in blocks:
        lines += [f"printf {NEXT_BLOCK}", block.commands.replace(DEFAULT_ADDRESS, address)]
    return "\n".join(lines)


def fault_of(block: Block, printed: str | None) -> str | None:
    if printed is None:
        return "the shell did not get this far"
    failed = FAILED in printed
    printed = printed.replace(FAILED, "")
    shows_error = re.search(r"^vernier: ", block.output or "", re.MULTILINE) is not None
    if failed != shows_error:
        return f"{'no' if shows_error else 'a'} command failed, and the output was:\n{printed}"
    if block.output is not None and not matches(block.output, printed):
        return f"the page shows:\n{block.output}but the output was:\n{printed}"
    return None


def run(blocks: list[Block], programs: Path, with_files: bool) -> list[tuple[int, str]]:
    """Gives the line and the fault of each block that went wrong."""
    with tempfile.TemporaryDirectory(prefix="vernier-manual-") as name:
        top = Path(name)
        work = top / "work"
        work.mkdir()
        if with_files:
            sample_files.write(work)
        environment = {k: v for k, v in os.environ.items() if not k.startswith("VERNIER_")}
        # A server that the page starts takes a free port, and the commands go to this one.
        environment |= {
            "HOME": name,
            "TMPDIR": name,
            "PATH": f"{programs}:{os.environ['PATH']}",
            "VERNIER_LISTEN": "127.0.0.1:0",
            "VERNIER_DATA_DIR": str(top / "second"),
            "VERNIER_BACKEND": "cpu",
        }
        command: list[str | Path] = [
            programs / "vernier-server",
            "--data-dir",
            top / "data",
            "--backend",
            "auto",
        ]
        with process_group(command, env=environment, stderr=subprocess.PIPE) as server:
            address = environment["VERNIER_SERVER"] = address_of(server.stderr)
            # Its log must be read, or it would stall.
            with process_group(["cat"], stdin=server.stderr, stdout=subprocess.DEVNULL):
                (top / "script").write_text(script_of(blocks, address))
                with process_group(
                    ["bash", top / "script"],
                    cwd=work,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                ) as shell:
                    outputs = shell.stdout.read().split(NEXT_BLOCK)[1:]
    pairs = itertools.zip_longest(blocks, outputs)
    return [(block.line, fault) for block, printed in pairs if (fault := fault_of(block, printed))]


def main(programs: Path, page: Path) -> int:
    text = page.read_text()
    chosen, incomplete = [], False
    for block in blocks_of(text):
        missing = None if block.why_not else missing_program(block.commands, text)
        if block.why_not or missing:
            print(f"{page}:{block.line}: not run: {block.why_not or f'there is no {missing}'}")
            incomplete |= missing is not None
        else:
            chosen.append(block)
    # The tutorial must work for a reader who has no files.
    faults = run(chosen, programs, with_files=page.stem != "tutorial")
    for line, fault in faults:
        print(f"{page}:{line}: {fault}")
    print(f"{page}: {len(chosen) - len(faults)} of {len(chosen)} blocks did what it says")
    return 1 if faults else SKIPPED if incomplete else 0 if chosen else 1


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2])))
