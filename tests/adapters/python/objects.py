"""Keeps objects of known sizes, and prints the bytes that each function's line should own.

usage: objects.py ALLOCATOR [STEP...], where ALLOCATOR is the one in use, as PYTHONMALLOC names it.
"""

import ctypes
import json
import os
import sys
import threading
import tracemalloc
import warnings

BYTES_PER_LINE = 16 << 20
allocator, steps = sys.argv[1], sys.argv[2:]
serves_raw = allocator.startswith("mimalloc") and sys.version_info >= (3, 15)
padding = 24 if allocator.endswith("debug") else 0
kept, expected = [], []

api = ctypes.pythonapi
api.PyMem_Malloc.restype = ctypes.c_void_p
api.PyMem_Realloc.argtypes = [ctypes.c_void_p, ctypes.c_size_t]
api.PyMem_Realloc.restype = api.PyMem_RawMalloc.restype = None


def block(size):
    """What the interpreter's own allocator takes for a request."""
    size += padding
    if allocator.startswith("pymalloc"):
        return -(-size // 16) * 16 if size <= 512 else 0
    if allocator.startswith("mimalloc"):
        classes = [16, 32, 48, *(n << shift for shift in range(4, 12) for n in (4, 5, 6, 7))]
        return min(each for each in classes if each >= size)
    return 0


def floats(value):
    return value + 0.5


def strings(_):
    return "x".ljust(150)


def dictionaries(value):
    return {"score": value}


def zeros(_):
    return bytes(300)


def large(_):
    return b"x".ljust(2000)


def resized(_):
    return api.PyMem_Realloc(api.PyMem_Malloc(20), 400)


def shrunk(_):
    return api.PyMem_Realloc(api.PyMem_Malloc(1000), 400)


def raw(_):
    return api.PyMem_RawMalloc(400)


def dropped(_):
    return "x".ljust(150)


def make(function, *sizes, first_size=0, is_raw=False):
    count = BYTES_PER_LINE // sum(sizes)
    made = list(map(function, [1.0] * count))
    # What pymalloc has passed on to malloc stays there. Only a new mimalloc serves raw blocks.
    is_own = serves_raw if is_raw else block(first_size or sizes[0]) != 0
    own = sum(map(block, sizes)) * count if is_own else 0
    # The debug hooks pad a block again when pymalloc passes it on.
    paddings = 2 if allocator.startswith("pymalloc") and not is_raw else 1
    passed_on = 0 if is_own else sum(size + paddings * padding for size in sizes) * count
    expected.append(
        {
            "function": function.__name__,
            "line": function.__code__.co_firstlineno + 1,
            "python_objects": own,
            "small_blocks": passed_on,
        }
    )
    if function is dropped:
        expected[-1].update(python_objects=0, small_blocks=0)
    else:
        kept.append(made)


def make_all():
    size = sys.getsizeof
    make(floats, size(0.5))
    make(strings, size(strings(0)))
    make(dictionaries, size({}), size(dictionaries(0)) - size({}))
    make(zeros, size(zeros(0)))
    make(large, size(large(0)))
    make(resized, 400)
    make(shrunk, 400, first_size=1000)
    make(raw, 400, is_raw=True)
    make(dropped, size(dropped(0)))
    print(json.dumps(expected), flush=True)


for step in steps:
    if step == "start":
        tracemalloc.start()
    elif step == "stop":
        tracemalloc.stop()
    elif step == "fork":
        warnings.simplefilter("ignore")
        if os.fork() != 0:
            os._exit(os.wait()[1] != 0)

if "thread" in steps:
    thread = threading.Thread(target=make_all)
    thread.start()
    thread.join()
else:
    make_all()
os._exit(0)
