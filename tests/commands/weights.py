"""`weights.py USE TYPE REMAINDER` writes a safetensors file of 32 MiB, and treats it as USE says.

Its data starts REMAINDER bytes after a multiple of 64.
"""

import json
import mmap
import os
import struct
import sys
import time
import zlib

use, dtype, remainder = sys.argv[1:]
PART, COUNT = 4 << 20, 8

header = {
    f"layer{n}": {"dtype": dtype, "shape": [], "data_offsets": [n * PART, (n + 1) * PART]}
    for n in range(COUNT)
}
text = json.dumps({"__metadata__": {"format": "pt"}, **header}).encode()
text += b" " * ((int(remainder) - 8 - len(text)) % 64)
if use == "damaged":
    text = text.replace(b"]}}", b"],}")
with open("blob", "wb") as file:
    file.write(struct.pack("<Q", len(text)) + text)
    for _ in range(COUNT * PART >> 12):
        file.write(b"w" * 4096)

with open("blob", "rb") as file:
    weights = file.read() if use == "read" else mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
tensors = [memoryview(weights)[8 + len(text) + n * PART :][:PART] for n in range(COUNT)]
if use in ("copied", "unmapped"):
    tensors = [bytes(tensor) for tensor in tensors]
if use == "quantized":
    tensors = [bytes(tensor)[: PART // 4] for tensor in tensors]
if use == "unmapped":
    weights.close()
if use == "untouched":
    tensors = []

# It serves until tarn has taken three more readings, however busy the machine is.
for tensor in tensors:
    zlib.adler32(tensor)


def readings():
    return len(os.listdir("rec/readings")) if os.path.isdir("rec/readings") else 0


enough = readings() + 3
while readings() < enough:
    time.sleep(0.02)
