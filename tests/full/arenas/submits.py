"""submits.py [inline]: keeps 64 MiB that JAX computes on the marked line."""

import sys

import jax
import jax.numpy as jnp

if "inline" in sys.argv:
    jax.config.update("jax_cpu_enable_async_dispatch", False)
square = jax.jit(lambda x: x @ x)
matrix = jnp.ones((1024, 1024))
kept = [square(matrix) for _ in range(16)]  # submits
jax.block_until_ready(kept)
