"""The tests' gunicorn app, and /probe, by which a worker tells its allocator."""

import importlib
import json
from typing import Any

import probe

CLASSIFIER = importlib.import_module("gunicorn_app").app


def app(environ: dict[str, Any], start_response: Any) -> Any:
    if environ["PATH_INFO"] != "/probe":
        return CLASSIFIER(environ, start_response)
    start_response("200 OK", [("Content-Type", "application/json")])
    return [json.dumps(probe.identify()).encode()]
