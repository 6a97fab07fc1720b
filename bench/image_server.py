"""Serves a folder of JPEGs on loopback, late and with dead links. run_scale.py starts it."""

import asyncio
import sys
from pathlib import Path

DELAY_SECONDS = 0.1
HOSTS = [f"127.0.0.{number}" for number in range(1, 251)]
PORT = 8321


def url_of(row: int) -> str:
    """Of each hundred, five are not found, two are refused and one never answers."""
    kind = "missing" if row % 20 == 7 else "silent" if row % 100 == 50 else "image"
    return f"http://{HOSTS[row % len(HOSTS)]}:{PORT + (row % 50 == 3)}/{kind}/{row}.jpg"


class Visit(asyncio.Protocol):
    def __init__(self, replies: list[bytes]) -> None:
        self.replies = replies

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        _, kind, name = data.split()[1].split(b"/")
        reply = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
        if kind == b"image":
            reply = self.replies[int(name[:-4]) % len(self.replies)]
        if kind != b"silent":
            asyncio.get_running_loop().call_later(DELAY_SECONDS, self.transport.write, reply)


async def serve(folder: Path) -> None:
    files = [path.read_bytes() for path in sorted(folder.glob("*.[jJ]*"))]
    replies = [
        b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(each), each) for each in files
    ]
    server = await asyncio.get_running_loop().create_server(
        lambda: Visit(replies), HOSTS, PORT, backlog=4096
    )
    print("ready", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(Path(sys.argv[1])))
