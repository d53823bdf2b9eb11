"""Other processes that tasks can go to: on this machine, or on a Dask cluster."""

import os
import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor
from contextlib import contextmanager
from multiprocessing.connection import Connection, Pipe, wait
from threading import Thread

import loky

from analysis.errors import InputError

# Does some jobs, and yields as each is done.
type Cluster = Callable[[Iterable[Callable[[], None]]], Iterator[None]]

_SECONDS_TO_CONNECT = 10
_CARRY_ON = "Finished work is kept, so the same command carries on."

# loky renews a process whose memory has grown, as after a large image. Nothing is lost by it.
warnings.filterwarnings("ignore", "A worker stopped while some jobs")


@contextmanager
def processes(count: int) -> Iterator[Executor]:
    """Yield an executor on new processes. Unlike multiprocessing's, they rerun no user's script."""
    theirs, ours = Pipe(duplex=False)
    with ours, loky.ProcessPoolExecutor(count, initializer=_end_with, initargs=(theirs,)) as pool:
        try:
            yield pool
        except BrokenExecutor:
            raise InputError(
                f"A worker was killed, as for want of memory. Give fewer --workers. {_CARRY_ON}"
            ) from None


def _end_with(parent: Connection) -> None:
    """End this process when its parent does, even if that is killed."""

    def watch() -> None:
        wait([parent])
        os._exit(1)

    Thread(target=watch, daemon=True).start()


@contextmanager
def cluster_at(address: str | None) -> Iterator[Cluster | None]:
    """Yield a Dask scheduler's cluster, if there is an address.

    The tasks of a worker that dies go to the others.
    """
    if address is None:
        yield None
        return
    try:
        import distributed
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. In flimboard's folder, run: pip install '.[cluster]'"
        ) from None
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except OSError, ValueError, TypeError:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Give --scheduler the address that "
            "dask scheduler prints, as tcp://HOST:8786."
        ) from None

    def do(jobs: Iterable[Callable[[], None]]) -> Iterator[None]:
        # Packed up, jobs pass a scheduler without flimboard, and a worker without it can say so.
        executor, packed = client.get_executor(pure=False), [pickle.dumps(job) for job in jobs]
        try:
            yield from executor.map(lambda job: pickle.loads(job)(), packed)
        except ImportError as error:
            raise InputError(
                f"A worker cannot import {error.name}. Install flimboard where the workers run."
            ) from None

    with client:
        try:
            yield do
        except (distributed.KilledWorker, CancelledError) as error:
            raise InputError(
                f"The cluster at {address} gave up: its scheduler stopped, or workers keep dying, "
                f"as for want of memory. {_CARRY_ON}"
            ) from error
