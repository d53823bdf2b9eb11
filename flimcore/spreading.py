"""Spreading one piece of work over the cores that its caller leaves free."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

import cv2

# How many cores this thread may use. Unless it is set, they are as many as OpenCV's.
CORES: ContextVar[int] = ContextVar("cores")


def free_cores() -> int:
    """Return how many cores the calling thread may use."""
    return max(CORES.get(cv2.getNumThreads()), 1)


def spread[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Return ``work`` of each item, on as many threads as the caller may use."""
    if (cores := free_cores()) == 1:
        return list(map(work, items))
    with ThreadPoolExecutor(cores, initializer=CORES.set, initargs=(1,)) as pool:
        return list(pool.map(work, items))
