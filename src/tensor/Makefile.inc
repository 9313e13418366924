## Tensors, and their tests.
