"""MKL keeps the packing buffers of every thread in a pool that has multiplied matrices."""

# report: https://github.com/tblite/tblite/pull/173
# runtime: torch-cpu
# cure: MKL_DISABLE_FAST_MM=1
import time
from concurrent.futures import ThreadPoolExecutor

import torch

torch.set_num_threads(1)
matrix = torch.ones(500, 500, dtype=torch.float64)


def handle():
    return (matrix @ matrix).sum().item()  # cause


threads = [ThreadPoolExecutor(1) for _ in range(32)]
for thread in threads:
    thread.submit(handle).result()
time.sleep(1)
