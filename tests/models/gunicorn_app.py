"""A WSGI app that classifies images of any shape, for `gunicorn --preload gunicorn_app:app`.

GET /BATCH/HEIGHT/WIDTH/SEED answers with the SHA-256 of the scores of seeded random images.
Run as a script with such paths as arguments, it prints their answers as one JSON object.
"""

import hashlib
import json
import re
import sys

import torch
from torchvision import models

MAX_BATCH, MAX_SIDE = 16, 1024

# OpenMP's threads do not survive a fork, and the scores can depend on their number.
torch.set_num_threads(1)
torch.manual_seed(0)
MODEL = models.mobilenet_v2().eval()


def answer(path):
    """Returns None for a path that is no request."""
    match = re.fullmatch(r"/(\d{1,9})/(\d{1,9})/(\d{1,9})/(\d{1,9})", path)
    if not match:
        return None
    batch, height, width, seed = map(int, match.groups())
    if not (0 < batch <= MAX_BATCH and 0 < height <= MAX_SIDE and 0 < width <= MAX_SIDE):
        return None
    images = torch.rand(batch, 3, height, width, generator=torch.Generator().manual_seed(seed))
    with torch.inference_mode():
        return hashlib.sha256(MODEL(images).numpy()).hexdigest()


def app(environ, start_response):
    digest = answer(environ["PATH_INFO"])
    usage = f"ask for /BATCH/HEIGHT/WIDTH/SEED, up to /{MAX_BATCH}/{MAX_SIDE}/{MAX_SIDE}/"
    body = (digest or usage).encode()
    headers = [("Content-Type", "text/plain"), ("Content-Length", str(len(body)))]
    start_response("200 OK" if digest else "400 Bad Request", headers)
    return [body]


if __name__ == "__main__":
    print(json.dumps({path: answer(path) for path in sys.argv[1:]}))
