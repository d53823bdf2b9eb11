"""Making projections on a thread of their own, so that no page waits for one."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from pathlib import Path

from analysis.projection.cache import Layout, Projection

_REMEMBERED = 128


class Projector:
    """Works through what each visitor wants now, taking the visitors in turn.

    Layouts are also held in memory, for runs that cannot be written to.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._wanted: OrderedDict[Hashable, list[Projection]] = OrderedDict()
        self._made: OrderedDict[Path, Layout | Exception] = OrderedDict()
        self._working = False

    def get(self, projection: Projection) -> Layout | None:
        """Return a layout if it is ready. If making it failed, raise that error, once."""
        with self._lock:
            made = self._made.get(projection.path)
            if isinstance(made, Exception):
                del self._made[projection.path]
                raise made
        return made or (projection.layout() if projection.ready else None)

    def is_done(self, projection: Projection) -> bool:
        """Tell whether `get` would give a layout or an error."""
        return projection.path in self._made or projection.ready

    def want(self, visitor: Hashable, projections: Sequence[Projection]) -> None:
        """Replace what a visitor is waiting for, most urgent first."""
        with self._lock:
            self._wanted[visitor] = list(projections)
            if not self._working:
                self._working = True
                threading.Thread(target=self._work, name="projector").start()

    def _work(self) -> None:
        while (projection := self._next()) is not None:
            made: Layout | Exception
            try:
                made = projection.layout()
            except Exception as error:  # It is raised again on the page that asked.
                made = error
            with self._lock:
                self._made[projection.path] = made
                while len(self._made) > _REMEMBERED:
                    self._made.popitem(last=False)

    def _next(self) -> Projection | None:
        with self._lock:
            while self._wanted and threading.main_thread().is_alive():
                visitor, queue = self._wanted.popitem(last=False)
                if queue := [each for each in queue if not self.is_done(each)]:
                    self._wanted[visitor] = queue[1:]
                    return queue[0]
            self._working = False
            return None
