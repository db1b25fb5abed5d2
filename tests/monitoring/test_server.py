"""The probes, the metrics and the log of a real server."""

import json
import os
import re
import resource
import signal
import socket
import subprocess
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import pytest
from serving import PATIENCE, Start, eventually, fetch

NAME = 'a"b\\c{d="e"} é\u2028'


def test_only_the_three_paths_are_served(start: Start) -> None:
    server = start().await_ready()
    assert fetch(server.http, "/livez") == (200, "ok\n")
    assert fetch(server.http, "/readyz?verbose") == (200, "ok\n")
    assert fetch(server.http, "/metrics", "HEAD") == (200, "")
    assert fetch(server.http, "/metrics", "POST")[0] in (405, 501)
    assert fetch(server.http, "/")[0] == 404


def test_the_probes_answer_over_ipv6(start: Start) -> None:
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("there is no IPv6")
    assert fetch(start(host="[::1]").http, "/livez")[0] == 200


def test_connections_that_say_nothing_do_not_hold_up_a_probe(start: Start) -> None:
    server = start()
    host, port = server.http.split(":")
    with ExitStack() as stack:
        idle = [
            stack.enter_context(socket.create_connection((host, int(port)))) for _ in range(100)
        ]
        assert fetch(server.http, "/livez")[0] == 200
        idle[0].sendall(b"GET /livez HTTP/1.0\r\n\r\n")  # It was not closed to make room.
        assert b" 200 " in idle[0].recv(100)


def test_after_it_has_run_out_of_descriptors_it_serves_again_or_is_not_live(
    start: Start, points: Path
) -> None:
    server = start().await_ready()
    server.run("load", "a", points)
    limit = int(server.metrics()["process_open_fds"]) + 8
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (limit, limit))
    host, port = server.address.split(":")
    with ExitStack() as stack:
        for _ in range(20):
            stack.enter_context(socket.create_connection((host, int(port))))
        eventually(lambda: len(os.listdir(f"/proc/{server.process.pid}/fd")) >= limit)
    eventually(
        lambda: (
            fetch(server.http, "/livez") == (503, "not accepting\n")
            or server.run("--timeout", "1", "list", check=False)
        )
    )


def test_it_is_live_but_not_ready_while_it_loads_and_sigterm_does_not_wait(
    start: Start, points: Path, tmp_path: Path
) -> None:
    first = start().await_ready()
    first.run("load", "a", points)
    first.process.kill()
    first.wait()
    # Opening a pipe that nobody writes is like reading from a disk that never answers.
    (manifest,) = (tmp_path / "data").glob("sets/*/MANIFEST")
    manifest.unlink()
    os.mkfifo(manifest)

    server = start()
    server.find("Keeping the sets")
    assert fetch(server.http, "/livez")[0] == 200
    assert fetch(server.http, "/readyz") == (503, "loading\n")
    assert server.metrics()["vernier_ready"] == 0
    server.process.terminate()
    assert server.wait() == 0
    assert "before the sets have loaded" in server.log[-1]


def test_after_sigterm_it_is_not_ready_and_still_serves_new_connections(
    start: Start, points: Path
) -> None:
    server = start("--drain-delay", "1000").await_ready()
    server.process.terminate()
    server.find("Stopping on SIGTERM")
    assert fetch(server.http, "/readyz") == (503, "stopping\n")
    assert fetch(server.http, "/livez")[0] == 200
    server.run("load", "a", points)
    assert server.run("knn", "a", "-k", "1").splitlines()[1:] == ["0,0,0", "1,1,0", "2,2,0"]
    server.process.terminate()
    assert server.wait() == 0


def test_a_failed_device_does_not_wait_for_the_drain_delay(start: Start, points: Path) -> None:
    server = start("--drain-delay", "1000", program="vernier-faulty-server").await_ready()
    server.process.send_signal(signal.SIGUSR1)
    server.run("--timeout", "1", "knn", points, "-k", "1", check=False)
    assert server.wait() == 1
    assert not any("Stopping on" in line for line in server.log)


def test_calls_are_counted_by_method_and_code(start: Start, points: Path) -> None:
    server = start().await_ready()
    server.run("load", "a", points)
    server.run("knn", "a", "-k", "1")
    server.run("drop", "missing", check=False)
    eventually(lambda: server.metrics()["vernier_open_calls"] == 0)

    metrics = server.metrics()
    assert metrics['vernier_calls_total{method="Nearest",code="OK"}'] == 1
    assert metrics['vernier_calls_total{method="DeleteSet",code="NOT_FOUND"}'] == 1
    assert metrics['vernier_call_duration_seconds_count{method="Nearest"}'] == 1
    assert metrics['vernier_call_duration_seconds_sum{method="Nearest"}'] > 0
    assert metrics["vernier_queue_wait_seconds_count"] == 1
    assert metrics['vernier_batch_size_bucket{le="2"}'] == 0
    assert metrics['vernier_batch_size_bucket{le="4"}'] == 1
    assert metrics['vernier_set_points{set="a"}'] == 3


def test_names_stay_text_in_the_json_log(start: Start, points: Path) -> None:
    server = start("--log-format", "json", "--log-level", "debug").await_ready()
    server.run("load", NAME, points)
    host, port = server.address.split(":")
    with socket.create_connection((host, int(port))) as stranger:
        stranger.sendall(b"\xff\x1b[2J\n" * 10)
    server.process.send_signal(signal.SIGINT)
    assert server.wait() == 0

    records = [json.loads(line) for line in server.log]
    for record in records:
        assert record["message"].isascii() and record["message"].isprintable()
        datetime.strptime(record["time"], "%Y-%m-%dT%H:%M:%S.%fZ")
    assert [(r["level"], r["set"]) for r in records if "set" in r] == [("info", NAME)]
    (call,) = (record for record in records if record.get("method") == "CreateSet")
    assert (call["level"], call["code"]) == ("debug", "OK") and call["seconds"] > 0


def test_a_path_cannot_break_a_line_of_the_text_log(start: Start, tmp_path: Path) -> None:
    server = start(folder="a\nb\x1b")
    assert server.find("Keeping the sets in (.*)") == f"{tmp_path}/a\\x0ab\\x1b"


def test_a_refused_rotation_and_a_stranger_are_counted(start: Start, tmp_path: Path) -> None:
    tokens = tmp_path / "tokens"
    tokens.write_text("0123456789abcdef\n")
    server = start("--write-tokens", tokens).await_ready()
    server.run("list", check=False)
    assert server.metrics()["vernier_unauthenticated_calls_total"] == 1
    tokens.write_text("short\n")
    eventually(lambda: server.metrics()["vernier_stale_secrets"] == 1)
    tokens.write_text("fedcba9876543210\n")
    eventually(lambda: server.metrics()["vernier_stale_secrets"] == 0)


def test_follow_overrides_the_variable_of_the_data_directory_but_not_its_flag(
    start: Start, programs: Path, monkeypatch: pytest.MonkeyPatch, tmp_path: Path
) -> None:
    monkeypatch.setenv("VERNIER_DATA_DIR", str(tmp_path / "own"))
    assert start(role="--follow").find("Following the sets in (.*)") == str(tmp_path / "data")
    both = ["--listen", "127.0.0.1:0", "--follow", f"{tmp_path}/a", "--data-dir", f"{tmp_path}/b"]
    refusal = subprocess.run(
        [programs / "vernier-server", *both],
        check=False,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert refusal.returncode != 0 and "excludes" in refusal.stderr


def test_each_device_has_its_series(start: Start, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("VERNIER_DEVICES", "0,0,0")
    for flags, devices in [([], ["0", "1", "2"]), (["--devices", "0,0"], ["0", "1"])]:
        page = fetch(start(*flags, folder=str(len(devices))).await_ready().http, "/metrics")[1]
        assert re.findall(r'vernier_device_busy_seconds_total{device="(\d)"', page) == devices
