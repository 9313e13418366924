"""The server of docs/tutorial.md. It ranks a catalogue for each user, and has a memory leak."""

import numpy as np
import uvicorn
from fastapi import FastAPI

app = FastAPI()
rng = np.random.default_rng(0)
catalogue = rng.random((500_000, 16), dtype=np.float32)
shown = {}  # what each user was recommended


@app.get("/users/{user}")
def recommend(user: int) -> str:
    scores = catalogue @ rng.random(16, dtype=np.float32)
    ranking = np.argpartition(-scores, 10)
    shown[user] = ranking[:10]
    return str(shown[user])


uvicorn.run(app, port=8000, log_level="warning")
