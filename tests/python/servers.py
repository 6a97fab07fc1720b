"""Servers on loopback: MinIO, a web server for a folder, and a proxy that plants faults."""

import contextlib
import functools
import http.client
import http.server
import io
import itertools
import os
import re
import socket
import ssl
import struct
import subprocess
import threading
import time
import types
import urllib.request
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MINIO = Path(__file__).resolve().parents[2] / "build/minio/bin/minio"
KEY_ID, SECRET = "headrace-tests", "a-secret-of-the-tests"


class Minio:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        settings = {"ROOT_USER": KEY_ID, "ROOT_PASSWORD": SECRET, "DOMAIN": "localhost"}
        settings |= dict.fromkeys(("UPDATE", "BROWSER", "CALLHOME_ENABLE"), "off")
        self.process = subprocess.Popen(
            [MINIO, "server", "--quiet", "--address", f"127.0.0.1:{self.port}", folder / "data"],
            env={"HOME": str(folder), **{f"MINIO_{k}": value for k, value in settings.items()}},
            stdout=subprocess.DEVNULL,
        )

    def __enter__(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for _ in range(600):
            with contextlib.suppress(OSError):
                direct.open(f"{self.url}/minio/health/cluster").close()
                return self
            time.sleep(0.05)
        self.__exit__()
        raise TimeoutError("MinIO did not start")

    def __exit__(self, *details):
        self.process.kill()
        self.process.wait()

    @functools.cache  # noqa: B019
    def client(self, service="s3"):
        import boto3

        keys = {"aws_access_key_id": KEY_ID, "aws_secret_access_key": SECRET}
        return boto3.client(service, "us-east-1", endpoint_url=self.url, **keys)


class Bucket:
    numbers = itertools.count()

    def __init__(self, minio, proxy):
        self.minio, self.proxy, self.client = minio, proxy, minio.client()
        self.name = f"bucket-{next(self.numbers)}"
        self.url = f"s3://{self.name}"
        self.client.create_bucket(Bucket=self.name)

    def put(self, key, data):
        self.client.put_object(Bucket=self.name, Key=key, Body=data)

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def keys(self):
        found = self.client.list_objects_v2(Bucket=self.name).get("Contents", [])
        return [each["Key"] for each in found]

    def copy(self, folder, prefix="data"):
        """Uploads a folder, and returns its URL."""
        files = [file for file in Path(folder).rglob("*") if file.is_file()]
        keys = [f"{prefix}/{file.relative_to(folder)}" for file in files]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self.put, keys, map(Path.read_bytes, files)))
        return f"{self.url}/{prefix}"


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, handler, certificate=None):
        super().__init__(("127.0.0.1", 0), handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.server_port}"
        self.requests = []
        self.ended = threading.Event()
        self.connections = weakref.WeakSet()

    def process_request(self, request, address):
        self.connections.add(request)
        super().process_request(request, address)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self.ended.set()
        self.shutdown()
        self.server_close()
        for connection in list(self.connections):  # Clients keep them, and each has a thread here.
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def handle_error(self, request, address):
        """Clients hang up, and so do the planted faults."""


class Quiet:
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *details):
        pass

    def note(self):
        request = types.SimpleNamespace(method=self.command, path=self.path, headers=self.headers)
        request.client, request.sent = self.client_address, 0
        self.server.requests.append(request)
        return request

    def answer(self, status, body=b"", headers=None):
        self.send_response_only(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


class FileHandler(Quiet, http.server.SimpleHTTPRequestHandler):
    def list_directory(self, path):
        return super().list_directory(path) if self.server.lists else self.send_error(403)

    def send_head(self):
        self.note()
        path = Path(self.translate_path(self.path))
        if self.server.redirect:
            return self.answer(302, headers={"Location": self.server.redirect + self.path})
        if not (self.server.ranges and path.is_file()):
            return super().send_head()
        size = path.stat().st_size
        first, last = re.findall(r"(\d+)-(\d*)", self.headers["Range"] or "0-")[0]
        first, last = int(first), min(int(last or size), size - 1)
        if self.headers["Range"] and first > last:
            return self.answer(416, headers={"Content-Range": f"bytes */{size}"})
        self.send_response(206 if self.headers["Range"] else 200)
        if self.headers["Range"]:
            self.send_header("Content-Range", f"bytes {first}-{last}/{size}")
        self.send_header("Content-Length", last + 1 - first)
        self.send_header("ETag", f'"{path.stat().st_ctime_ns}"')
        self.end_headers()
        with path.open("rb") as file:
            return io.BytesIO(os.pread(file.fileno(), last + 1 - first, first))


class Files(Server):
    """Python's own server, to which `ranges` adds ranges and ETags."""

    ranges = lists = True
    redirect = None

    def __init__(self, folder, certificate=None):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        super().__init__(functools.partial(FileHandler, directory=folder), certificate)


def s3_error(status, code, **headers):
    return status, f"<Error><Code>{code}</Code></Error>".encode(), headers


class ProxyHandler(Quiet, http.server.BaseHTTPRequestHandler):
    @functools.cached_property
    def upstream(self):
        return http.client.HTTPConnection("127.0.0.1", self.server.upstream)

    def finish(self):
        self.upstream.close()
        super().finish()

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True
        self.rfile.close()
        self.connection.close()

    def forward(self):
        request = self.note()
        request.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        fault = self.server.rule(request)
        if isinstance(fault, tuple):
            return self.answer(*fault)
        if fault == "stall":
            self.server.ended.wait()
        if fault in ("reset", "stall"):
            return self.reset()
        dropped = {"no range": "Range", "no condition": "If-None-Match"}.get(fault)
        headers = {name: value for name, value in self.headers.items() if name != dropped}
        self.upstream.request(self.command, self.path, request.body or None, headers)
        reply = self.upstream.getresponse()
        body = reply.read()
        headers = {k: v for k, v in reply.getheaders() if k != "Transfer-Encoding"}
        if fault == "lose reply":
            return self.reset()
        if fault in ("short", "stall midway", "short and says so"):
            headers.setdefault("Content-Length", len(body))
            body, self.close_connection = body[: len(body) // 2], True
        if fault == "short and says so" and reply.status == 206:
            headers["Content-Length"] = len(body)
        request.sent = len(body)
        self.answer(reply.status, body, headers)
        if fault == "stall midway":
            self.server.ended.wait()

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward


class Proxy(Server):
    """`rule` gets each request, and gives None, a reply, or the name of a fault."""

    def __init__(self, upstream):
        super().__init__(ProxyHandler)
        self.upstream = upstream
        self.rule = lambda request: None

    def take_requests(self):
        """Those since the last call. A hedge counts as one with the slow request that it copies."""
        requests, self.requests = self.requests, []
        kept, by_key = [], {}
        for each in sorted(requests, key=lambda each: "Headrace-Hedge" in each.headers):
            first = by_key.setdefault((each.method, each.path, each.headers["Range"]), each)
            if first is not each and "Headrace-Hedge" in each.headers:
                first.sent = max(first.sent, each.sent)
            else:
                kept.append(each)
        return kept

    def take_payload(self):
        """The bytes of shards and images that were sent since the last call."""
        requests = self.take_requests()
        return sum(each.sent for each in requests if each.path.endswith((".shard", ".jpg")))
