"""Plays an API server that sends generated traffic faster than any watcher reads it."""

import itertools
import json
import threading
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Self
from urllib.parse import parse_qs, urlsplit

from benchmarks.datasets import kind_of, notification
from benchmarks.simulation import Item

_GROUPS = {
    "apps": ["DaemonSet", "Deployment", "ReplicaSet"],
    "coordination.k8s.io": ["Lease"],
    "discovery.k8s.io": ["EndpointSlice"],
}


class ReplayServer(ThreadingHTTPServer):
    """Lists `pods`. Once `go` is set, sends each of the `changes` once, in a chunk of its own as the real one does."""

    def __init__(self, changes: Iterable[Item] = (), pods: Iterable[str] = ()) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.go, self.closed = threading.Event(), threading.Event()
        self.pods = iter(pods)
        self.unsent: defaultdict[str, bytearray] = defaultdict(bytearray)
        self.watched: set[str] = set()
        for item in changes:
            line = notification(item).encode()
            self.unsent[f"{kind_of(item).lower()}s"] += b"%x\r\n%s\r\n" % (len(line), line)

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closed.set()
        self.shutdown()
        self.server_close()

    def write_kubeconfig(self, file: Path) -> None:
        cluster = {"name": "bench", "cluster": {"server": f"http://127.0.0.1:{self.server_port}"}}
        context = {"name": "bench", "context": {"cluster": "bench"}}
        file.write_text(json.dumps({"current-context": "bench", "clusters": [cluster], "contexts": [context]}))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: ReplayServer

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        parts, query = url.path.strip("/").split("/"), parse_qs(url.query)
        if "watch" in query:
            with suppress(OSError):
                self._watch(parts[-1])
        elif "limit" in query:
            limit = int(query["limit"][0])
            items = list(itertools.islice(self.server.pods, limit)) if parts[-1] == "pods" and limit > 1 else []
            metadata = json.dumps({"resourceVersion": "1", "continue": "more" * (len(items) == limit)})
            self._answer(200, f'{{"metadata":{metadata},"items":[{",".join(items)}]}}')
        elif parts[0] != "apis":
            self._answer(200, '{"gitVersion":"v1.34.3"}')
        elif kinds := _GROUPS.get(parts[1]):
            versions = [{"groupVersion": f"{parts[1]}/v1"}]
            resources = [{"kind": kind, "name": f"{kind.lower()}s"} for kind in kinds]
            self._answer(200, json.dumps({"versions": versions, "resources": resources}))
        else:
            self._answer(404, "{}")

    def _watch(self, source: str) -> None:
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.server.watched.add(source)
        self.server.go.wait()
        self.wfile.write(self.server.unsent.pop(source, b""))
        self.server.closed.wait()
        self.close_connection = True

    def _answer(self, status: int, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
