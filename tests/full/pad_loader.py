"""Usage: pad_loader.py LOADER COPY. Makes the copy's data reach the end of a 64 KiB page.

The loader uses the rest of its last page as a heap. A kernel maps all of that page, but qemu 7
maps only what the host's smaller pages cover.
"""

import struct
import sys
from pathlib import Path

PT_LOAD, PAGE = 1, 1 << 16

image = bytearray(Path(sys.argv[1]).read_bytes())
table, size, count = struct.unpack_from("<Q14xHH", image, 32)
headers = range(table, table + size * count, size)
last = max(at for at in headers if struct.unpack_from("<I", image, at)[0] == PT_LOAD)
address, length = struct.unpack_from("<Q16xQ", image, last + 16)
struct.pack_into("<Q", image, last + 40, length + -(address + length) % PAGE)
Path(sys.argv[2]).write_bytes(image)
