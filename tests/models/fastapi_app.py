"""Embeds text with the model in the folder $MODEL, for uvicorn or gunicorn."""

import os
import threading

import torch
from fastapi import FastAPI
from transformers import AutoModel

torch.set_num_threads(1)  # OpenMP's threads do not survive a fork.
model = AutoModel.from_pretrained(os.environ["MODEL"]).eval()
app = FastAPI()
# After a fork, two first calls at once race to replace PyTorch's thread pool.
one_at_a_time = threading.Lock()


@app.get("/embed/{tokens}")
def embed(tokens: int):
    with one_at_a_time, torch.inference_mode():
        states = model(torch.randint(1000, 2000, (8, tokens))).last_hidden_state
    return {"pid": os.getpid(), "embedding": states.mean((0, 1))[:8].tolist()}
