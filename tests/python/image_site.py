"""A web site of images, whose paths say how each is to behave."""

import http.server
import io
import threading
import time
import urllib.parse

import servers
from pictures import picture


def encoded(number, format="JPEG", size=(40, 30)):
    picture(*size, number).save(data := io.BytesIO(), format)
    return data.getvalue()


class Handler(servers.Quiet, http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.note()
        site, url = self.server, urllib.parse.urlsplit(self.path)
        query = dict(urllib.parse.parse_qsl(url.query))
        with site.lock:
            site.open += 1
            site.most_open = max(site.most_open, site.open)
        site.ended.wait(float(query.get("wait", 0)))
        while "gate" in query and not site.gate.is_set():
            time.sleep(0.01)
        with site.lock:
            site.open -= 1
        self.reply(url.path[1:], query)

    def reply(self, name, query):
        headers = {"X-Robots-Tag": query["robots"]} if "robots" in query else {}
        if "to" in query or name == "loop":
            return self.answer(302, b"moved", {"Location": query.get("to", "/loop")})
        if name == "endless":
            self.send_response_only(200)
            self.end_headers()
            while True:
                self.wfile.write(bytes(65536))
        if name == "short":
            self.close_connection = True
            return self.answer(200, encoded(0), {"Content-Length": 10**5})
        body = self.server.files.get(urllib.parse.unquote(name)) or encoded(int(name))
        return self.answer(int(query.get("status", 200)), body, headers)


class Site(servers.Server):
    def __init__(self, files=None):
        super().__init__(Handler)
        self.files = files or {}
        self.lock, self.gate = threading.Lock(), threading.Event()
        self.open = self.most_open = 0
