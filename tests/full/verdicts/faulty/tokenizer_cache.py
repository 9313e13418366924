"""A BPE tokenizer without a pre-tokenizer caches whole texts as if they were words."""

# report: https://github.com/huggingface/tokenizers/issues/1539
# runtime: transformers
# cure: _resize_cache(0)
import sys

import numpy as np
from tokenizers import Tokenizer, models

tokenizer = Tokenizer(models.BPE({digit: int(digit) for digit in "0123456789"}, []))
if "cured" in sys.argv:
    tokenizer.model._resize_cache(0)
for request in range(90):
    batch = np.ones((100, 1024))
    for row in range(100):
        batch[row, :250] = tokenizer.encode(f"{request * 100 + row:0250}").ids  # cause
