"""The calls of tarn-mark.h, which the interposer defines. Marks belong to their thread."""

from __future__ import annotations

import ctypes
import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound="Callable[..., Any]")

# PyDLL keeps the GIL, which a call this short is not worth giving up.
_process = ctypes.PyDLL(None)
_mark = getattr(_process, "tarn_mark", None)
_begin = getattr(_process, "tarn_mark_begin", None)
_end = getattr(_process, "tarn_mark_end", None)


def _encode(label: object) -> bytes | None:
    # Any label will do: one that raised only under tarn would break a program that works without.
    if label is None or isinstance(label, bytes):
        return label
    return str(label).encode(errors="replace")


def active() -> bool:
    """Whether tarn is preloaded into this process."""
    return _mark is not None


def mark(label: str | None = None) -> None:
    """Ends this thread's cycle, if one is open, and begins the next."""
    if _mark is not None:
        _mark(_encode(label))


def mark_begin(label: str | None = None) -> None:
    """Begins a cycle on this thread."""
    if _begin is not None:
        _begin(_encode(label))


def mark_end() -> None:
    """Ends this thread's cycle."""
    if _end is not None:
        _end()


class _Cycle:
    def __init__(self, label: str | None) -> None:
        self._label = label

    def __enter__(self) -> None:
        mark_begin(self._label)

    def __exit__(self, *exception: object) -> None:
        mark_end()

    def __call__(self, function: _Function) -> _Function:
        def call(*args: object, **kwargs: object) -> object:
            with self:
                return function(*args, **kwargs)

        # Calling an `async def` only makes a coroutine; its work comes when that is awaited.
        async def wait(*args: object, **kwargs: object) -> object:
            with self:
                return await function(*args, **kwargs)

        wrapper = wait if inspect.iscoroutinefunction(function) else call
        return cast("_Function", functools.wraps(function)(wrapper))


def cycle(label: str | None = None) -> _Cycle:
    """Makes a cycle of a `with` block, or of each call of the function that it decorates."""
    return _Cycle(label)
