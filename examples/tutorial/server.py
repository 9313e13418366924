"""The server of docs/tutorial.md. It ranks a catalogue for each user, and has a memory leak."""

import numpy as np
import uvicorn
from fastapi import FastAPI

app = FastAPI()
rng = np.random.default_rng(0)
catalogue = rng.random((500_000, 16), dtype=np.float32)
shown: dict[int, object] = {}  # what each user was recommended


def recommend(user: int) -> str:
    """The ten best items."""
    scores = catalogue @ rng.random(16, dtype=np.float32)
    ranking = np.argpartition(-scores, 10)
    shown[user] = ranking[:10]
    return str(shown[user])


app.add_api_route("/users/{user}", recommend)
uvicorn.run(app, port=8000, log_level="warning")
