"""Sessions stay for a while after their request, and then expire."""

import time

import numpy as np

sessions = {}
for request in range(240):
    state = np.random.rand(20_000 + request * 7919 % 60_000)
    sessions[request] = state, state[:3000].tolist()
    sessions.pop(request - 70, None)
    time.sleep(0.01)
