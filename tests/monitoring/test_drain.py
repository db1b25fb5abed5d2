"""A stock gRPC client behind a stand-in for a Kubernetes Service, which routes connections."""

import contextlib
import re
import socket
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from running import ROOT
from serving import PATIENCE, Server, Start, eventually, fetch

grpc = pytest.importorskip("grpc")

CALLERS = 8
SERVED = 'vernier_calls_total{method="GetStats",code="OK"}'


def relay(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


class Service(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, endpoint: Server) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.endpoint = endpoint
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, request: socket.socket, _: object) -> None:  # type: ignore[override]
        host, port = self.endpoint.address.split(":")
        with socket.create_connection((host, int(port))) as pod:
            threading.Thread(target=relay, args=(request, pod), daemon=True).start()
            relay(pod, request)


def test_replacing_a_server_fails_no_call_under_the_documented_retry_policy(start: Start) -> None:
    old, new = (start("--drain-delay", "1000", folder=name).await_ready() for name in "ab")
    (policy,) = re.findall(r"```json\n(.*?)```", (ROOT / "docs/server.md").read_text(), re.DOTALL)
    options = [("grpc.service_config", policy), ("grpc.enable_http_proxy", 0)]
    service = Service(old)
    done = threading.Event()

    def call_until_done() -> None:
        while not done.is_set():
            channel.unary_unary("/vernier.v1.VernierService/GetStats")(b"", timeout=PATIENCE)

    def await_calls(server: Server) -> None:
        goal = server.metrics()[SERVED] + 100
        eventually(lambda: server.metrics()[SERVED] > goal)

    address = f"127.0.0.1:{service.server_address[1]}"
    with (
        service,
        grpc.insecure_channel(address, options) as channel,
        ThreadPoolExecutor(CALLERS) as pool,
    ):
        callers = [pool.submit(call_until_done) for _ in range(CALLERS)]
        try:
            await_calls(old)
            old.process.terminate()
            eventually(lambda: fetch(old.http, "/readyz")[0] == 503)
            await_calls(old)
            service.endpoint = new
            old.process.terminate()  # In place of the end of the delay.
            assert old.wait() == 0
            await_calls(new)
        finally:
            done.set()
            service.shutdown()
        for caller in callers:
            caller.result()
