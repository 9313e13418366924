"""A WSGI app with a warm-up and a varying peak. With LEAK set, each request also leaks."""

import os
import random

KEPT = []
CACHE = {}


def app(environ, start_response):
    scratch = b"x" * random.randrange(1 << 20, 4 << 20)
    CACHE[random.randrange(8)] = scratch[: 1 << 19]
    if "LEAK" in os.environ:
        KEPT.append(scratch[: 1 << 18])  # the leak
    start_response("200 OK", [])
    return [b"%d" % len(scratch)]
