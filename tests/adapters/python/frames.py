"""Allocates from many kinds of Python frame, each time a size of its own, and prints for each size
the stack that the interpreter itself reports."""

import asyncio
import ctypes
import json
import sys
import threading

KEPT_INNER, KEPT_OUTER = 72, 24

libc = ctypes.CDLL(None)  # Its calls release the GIL.
libc.malloc.restype = ctypes.c_void_p
libc.free.argtypes = [ctypes.c_void_p]
expected = []


def fresh_size(case):
    frames, frame = [], sys._getframe(1)
    while frame:
        frames.append([frame.f_code.co_name, frame.f_code.co_filename, frame.f_lineno])
        frame = frame.f_back
    if len(frames) > KEPT_INNER + KEPT_OUTER:
        frames = frames[:KEPT_INNER] + frames[-KEPT_OUTER:]
    size = 3_000_001 + 2 * len(expected)
    expected.append({"case": case, "size": size, "frames": frames})
    return size


def allocate(case):
    libc.free(libc.malloc(fresh_size(case)))


def generator():
    yield allocate("generator")
    yield allocate("resumed generator")


async def coroutine():
    await asyncio.sleep(0)
    allocate("coroutine")


class Model:
    def __init__(self):
        allocate("constructor")

    @property
    def weights(self):
        return allocate("property")

    def __call__(self):
        allocate("call of an object")


def größe_模型_𠀀():
    allocate("wide name")


def größe():
    allocate("Latin-1 name")


def recurse(depth):
    return recurse(depth - 1) if depth else allocate("deep in Python")


def recurse_through_c(depth):
    return list(map(recurse_through_c, [depth - 1])) if depth else allocate("deep through C")


def through_qsort():
    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
    def compare(_first, _second):
        allocate("callback")
        return 0

    libc.qsort((ctypes.c_int * 2)(), 2, 4, compare)


def in_handler():
    try:
        raise KeyError
    except KeyError:
        allocate("exception handler")


def warmed_up():
    """Enough rounds for the interpreter to specialise the calls."""

    class Layer:
        def __init__(self, last):
            if last:
                allocate("specialised constructor")

    for index in range(200):
        Layer(index == 199)


def short_lived_code():
    """Each code object is freed before the next, which is as long and takes its address."""
    for index in range(10, 60):
        text = f"def f{index}():\n" + "\n" * (index * 37 % 300) + "    allocate('reused code')"
        scope = {"allocate": allocate}
        exec(compile(text, f"made-{index}.py", "exec"), scope)
        scope.pop(f"f{index}")()


allocate("module")
list(generator())
asyncio.run(coroutine())
model = Model()
model()
_ = model.weights
_ = [allocate("comprehension") for _ in range(1)]
größe_模型_𠀀()
größe()
recurse(300)
recurse_through_c(150)
through_qsort()
in_handler()
warmed_up()
short_lived_code()
thread = threading.Thread(target=allocate, args=["thread"])
thread.start()
thread.join()
print(json.dumps(expected))
