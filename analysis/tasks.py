"""Running independent pieces of work on all cores, with the same result on any number."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeAlias, TypeVar

import cv2
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from analysis.files import atomic

Item = TypeVar("Item")
Result = TypeVar("Result")

# Called with a stage's name, the pieces done, and the pieces in all.
Progress: TypeAlias = Callable[[str, int, int], object]


@dataclass(frozen=True)
class Task:
    """Pure work that writes one file, whose name is a digest of all that the work depends on."""

    output: Path
    write: Callable[[BinaryIO], object]

    def __call__(self) -> None:
        """Do the work, unless its output is there already."""
        if not self.output.exists():
            with atomic(self.output) as file:
                self.write(file)


@dataclass(frozen=True)
class Workers:
    """A number of threads (by default, one for each core) and where they report progress."""

    count: int | None = None
    progress: Progress | None = None

    def map(
        self, stage: str, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """Return ``work`` of each item, in order; the first item to fail stops the rest.

        The libraries' own threads are held at one meanwhile. That keeps the cores from being
        oversubscribed, and sums from depending on how many cores there are.
        """
        report = self.progress or (lambda *_: None)
        results: list[Result] = []
        report(stage, 0, len(items))
        pool = ThreadPoolExecutor(self.count or cpu_count(), initializer=_one_openmp_thread)
        opencv_threads = cv2.getNumThreads()
        cv2.setNumThreads(1)
        with threadpool_limits(1):
            try:
                for result in pool.map(work, items):
                    results.append(result)
                    report(stage, len(results), len(items))
            finally:
                pool.shutdown(cancel_futures=True)
                cv2.setNumThreads(opencv_threads)
        return results

    def run(self, stage: str, tasks: Sequence[Task]) -> None:
        """Make the outputs that are still missing."""
        self.map(stage, Task.__call__, tasks)


def _one_openmp_thread() -> None:
    """OpenMP keeps its limit for each thread, so each worker sets its own."""
    threadpool_limits(1, user_api="openmp")
