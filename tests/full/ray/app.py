"""Two replicas, one on each node. Each answers with its pid, and keeps 1 MiB for every request."""

import os

import numpy as np
from ray import serve


@serve.deployment(num_replicas=2, max_replicas_per_node=1)
class Model:
    def __init__(self):
        self.kept = []

    def __call__(self, _request):
        self.kept.append(np.ones(1 << 17))
        return str(os.getpid())


app = Model.bind()
