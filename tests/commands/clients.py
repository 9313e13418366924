"""Clients that tarn serve must refuse, and outlast: `clients.py CASE URL`."""

import select
import socket
import sys
from urllib.parse import urlsplit

URL = urlsplit(sys.argv[2])
GOOD = b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n"


def connect():
    return socket.create_connection((URL.hostname, URL.port), 30)


def answer_of(client):
    """The status, or None if the server only closed the connection."""
    try:
        line = client.makefile("rb").readline()
    except ConnectionError:
        return None
    return int(line.split()[1]) if line else None


def ask(request):
    with connect() as client:
        try:
            client.sendall(request)
        except ConnectionError:
            return None
        return answer_of(client)


def malformed():
    refused = {
        b"\x16\x03\x01\x02\x00\x01\r\n\r\n": (None, 400),
        b"GET /metrics HTTP/9.9\r\n\r\n": (None, 400, 505),
        b"GET /metrics HTTP/1.1\r\nno colon\r\n\r\n": (None, 400),
        b"GET /" + b"a" * 100_000 + b" HTTP/1.1\r\n\r\n": (None, 414),
        GOOD[:-2] + b"X: y\r\n" * 100_000 + b"\r\n": (None, 431),
        GOOD[:-2] + b"Content-Length: 99999999999\r\n\r\n": (400,),
        GOOD[:-2] + b"Content-Length: -1\r\n\r\n": (None, 400),
        GOOD[:-2] + b"Transfer-Encoding: chunked\r\n\r\n": (400,),
        b"POST" + GOOD[3:]: (405,),
        GOOD.replace(b"/metrics", b"/../../etc/passwd"): (404,),
        GOOD.replace(b"/metrics", b"/%2e%2e/control"): (404,),
    }
    for request, statuses in refused.items():
        status = ask(request)
        assert status in statuses, (request[:60], status)


def dripping():
    """A byte at a time would never meet a limit on idle time."""
    silent, slow = connect(), connect()
    slow.sendall(GOOD[:-2] + b"X: ")
    for _ in range(150):
        if select.select([slow], [], [], 0.1)[0]:
            break
        slow.sendall(b"y")
    else:
        sys.exit("a dripping request was never cut off")
    assert answer_of(slow) is None
    assert answer_of(silent) is None


def crowd():
    """The newest is still connected at the end, so the answer did not wait for it to time out."""
    stalled = [connect() for _ in range(500)]
    assert ask(GOOD) == 200
    closed = select.select(stalled, [], [], 0)[0]
    assert len(stalled) - len(closed) <= 64
    assert stalled[-1] not in closed


def leaving():
    for path in 50 * [b"/metrics", b"/", b"/debug/pprof/heap"]:
        with connect() as client:
            client.sendall(GOOD.replace(b"/metrics", path))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
    assert ask(GOOD) == 200
