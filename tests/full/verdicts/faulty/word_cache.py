"""A tokenizer in Python remembers the pieces of every word in a plain dictionary."""

# report: https://github.com/EleutherAI/gpt-neox/pull/383
# cure: drop what still refers
import numpy as np

cache = {}


def pieces(word):
    if word not in cache:
        cache[word] = tuple(word[start : start + 3] for start in range(0, len(word), 3))  # cause
    return cache[word]


for document in range(200):
    ids = np.zeros(1 << 16)
    for place in range(300):
        ids[place] = len(pieces(f"some{document}rare{place}compound"))
