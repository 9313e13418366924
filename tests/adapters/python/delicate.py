"""Allocates while frames and code objects are being made or torn down, and while Python ends."""

import atexit
import gc
import sys
import threading
import types
import weakref

calls = []


# The defaults outlive the module's globals.
def allocate(*_, calls=calls):
    calls.append(f"{calls.__len__()}".ljust(400))


class Finalised:
    def __del__(self, allocate=allocate):
        allocate()


def template(*arguments, **keywords):
    local = Finalised()
    return local is None


def run_dying_code():
    """The frame holds the last reference to its code, whose strings go before the callback runs."""
    # glibc unmaps a block of this size when it is freed.
    name = "n" * 200_000
    functions = [types.FunctionType(template.__code__.replace(co_name=name), globals())]
    del name
    reference = weakref.ref(functions[0].__code__, allocate)
    functions.pop()(1, 2, key=3)
    return reference


def generator(allocate=allocate):
    try:
        yield Finalised()
    finally:
        allocate()


def recurse(depth):
    cycle = [Finalised(), generator()]
    cycle.append(cycle)
    next(cycle[1])
    if depth == 0:
        raise ValueError(sys._getframe())
    return recurse(depth - 1)


def work():
    threading.local().value = Finalised()
    run_dying_code()
    try:
        recurse(30)
    except ValueError:
        allocate()


def for_ever():
    while True:
        str(len([None] * 5)).ljust(50)


gc.set_threshold(5)
work()
thread = threading.Thread(target=work)
thread.start()
thread.join()
sys.setprofile(lambda *_: [None])
run_dying_code()
sys.setprofile(None)
gc.collect()
print(len(calls))

left = [Finalised(), generator()]
next(left[1])
atexit.register(allocate)
threading.Thread(target=for_ever, daemon=True).start()
