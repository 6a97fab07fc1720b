"""Serves the one page of the viewer on loopback. No request can name a file."""

import http.server
import sys
import threading
import urllib.parse
from typing import Any

from .._errors import ArgumentError, Error
from .pages import Query, Site

_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    "form-action 'self'; frame-ancestors 'none'"
)


class Server(http.server.ThreadingHTTPServer):
    def __init__(self, site: Site, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.site = site
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.lock = threading.Lock()  # A page takes all cores.

    def handle_error(self, request: Any, address: Any) -> None:
        """A browser hangs up when its user moves on."""
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, address)


class _Handler(http.server.BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        # Another site could point a name of its own at this address. A tunnel may change the port.
        if urllib.parse.urlsplit(f"//{self.headers['Host']}").hostname not in (
            "127.0.0.1",
            "localhost",
            "::1",
        ):
            return self._answer(403, "This page is for localhost.")
        if path != "/":
            return self._answer(404, "There is no such page.")
        try:
            with self.server.lock:
                page = self.server.site.page(Query.parse(query))
        except Error as error:
            return self._answer(400 if isinstance(error, ArgumentError) else 500, str(error))
        return self._answer(200, page, "text/html")

    def _answer(self, status: int, text: str, kind: str = "text/plain") -> None:
        body = text.encode(errors="backslashreplace")
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
