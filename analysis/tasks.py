"""Running independent pieces of work on threads, processes or a cluster, with the same result."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Lock
from typing import BinaryIO

import cv2
import loky
from threadpoolctl import threadpool_limits

from analysis.errors import InputError
from analysis.executors import Cluster, processes
from analysis.files import atomic
from analysis.version import VERSION
from flimcore.spreading import CORES

# Called with a stage's name, the pieces done, and the pieces in all.
type Progress = Callable[[str, int, int], object]

# In seconds for each core.
_LONG = 5
# For the libraries that a task has yet to load.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Task:
    """Pure work that writes one file, whose name is a digest of all that the work depends on.

    It may be sent to another process, so it holds absolute paths and no more than it needs.
    ``seconds`` is roughly how long it takes a core, where that may add up to much.
    """

    output: Path
    write: Callable[[BinaryIO], object]
    seconds: float = 0

    def __call__(self) -> None:
        """Do the work, unless its output is there already."""
        if not self.output.exists():
            with atomic(self.output) as file:
                self.write(file)


@dataclass(frozen=True)
class Workers:
    """A number of cores (by default, all), where progress goes, and maybe a ``cluster``."""

    count: int | None = None
    progress: Progress | None = None
    cluster: Cluster | None = None

    @property
    def cores(self) -> int:
        """How many cores of this machine to use."""
        return self.count or loky.cpu_count()

    def map[Item, Result](
        self, stage: str, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """Return ``work`` of each item, done on threads; the first item to fail stops the rest.

        The libraries' own threads are held at one meanwhile. That keeps the cores from being
        oversubscribed, and sums from depending on how many cores there are.
        """
        each = max(self.cores // max(len(items), 1), 1)
        pool = ThreadPoolExecutor(self.cores, initializer=_start_thread, initargs=(each,))
        opencv_threads = cv2.getNumThreads()
        cv2.setNumThreads(1)
        with threadpool_limits(1):
            try:
                return self._gather(stage, pool.map(work, items), len(items))
            finally:
                pool.shutdown(cancel_futures=True)
                cv2.setNumThreads(opencv_threads)

    def run(self, stage: str, tasks: Sequence[Task]) -> None:
        """Make the outputs that are still missing.

        Threads wait for one another in Python, the more so the more there are. So work that repays
        the second that a process takes to start gets one for each further core.
        """
        missing = [task for task in tasks if not task.output.exists()]
        for folder in {task.output.parent for task in missing}:
            folder.mkdir(parents=True, exist_ok=True)
        if self.cluster:
            done = self.cluster(partial(_do_elsewhere, VERSION, task) for task in missing)
            self._gather(stage, done, len(missing))
        elif self.cores > 1 and sum(task.seconds for task in missing) > _LONG * self.cores:
            with processes(self.cores - 1) as others:
                self.map(stage, partial(_do_anywhere, Lock(), others), missing)
        else:
            self.map(stage, Task.__call__, missing)

    def _gather[Result](self, stage: str, coming: Iterable[Result], total: int) -> list[Result]:
        report = self.progress or (lambda *_: None)
        results: list[Result] = []
        if total:
            report(stage, 0, total)
        for result in coming:
            results.append(result)
            report(stage, len(results), total)
        return results


def _do_anywhere(here: Lock, others: Executor, task: Task) -> None:
    """Do a task in this process, or if that is busy with one, in another."""
    if not here.acquire(blocking=False):
        return others.submit(_do_elsewhere, VERSION, task).result()
    try:
        return task()
    finally:
        here.release()


def _do_elsewhere(version: str, task: Task) -> None:
    """Do a task in a worker's process, provided that it has the same program and files."""
    if version != VERSION:
        raise InputError(f"A worker has flimboard {VERSION}. Install {version} there, as here.")
    if not task.output.parent.is_dir():
        raise InputError(
            f"A worker cannot see {task.output.parent}. Put the data and --out in folders that "
            "all machines have, under the same paths."
        )
    cv2.setNumThreads(1)
    threadpool_limits(1)
    os.environ.update(_ONE_THREAD)
    task()


def _start_thread(cores: int) -> None:
    """Give a thread its share of the cores. OpenMP, too, keeps a limit for each thread."""
    CORES.set(cores)
    threadpool_limits(1, user_api="openmp")
