"""Studies in processes of their own, so that they outlive the page that started them.

A job is a few files in the hidden folder ``.jobs`` beside its run. Its process holds a lock
while it lives, writes its progress, and stops at its next task once asked to.
"""

import os
import re
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from analysis.configuration import load_settings
from analysis.datasets.samples import write_sample
from analysis.errors import InputError, explain
from analysis.files import atomic
from analysis.run import open_run
from analysis.settings import Record, Settings
from analysis.study import plan_study, run_study
from analysis.tasks import Workers

_SECONDS_TO_START = 60
_SECONDS_BETWEEN_REPORTS = 0.2


class Request(Record):
    """What to do: study a ``sample`` or ``data``, if either is given, then maybe ``survey``.

    With a ``fence``, no data outside its folders is read.
    """

    sample: str | None = None
    data: tuple[Path, ...] = ()
    settings: dict[str, Any] = {}  # noqa: RUF012
    survey: bool = False
    fence: tuple[Path, ...] | None = None


class Status(Record):
    """How a job is doing. ``message`` is its stage while it runs, or else why it ended."""

    request: Request
    state: Literal["starting", "running", "done", "cancelled", "failed"] = "starting"
    message: str = "Starting"
    share: float = 0

    @property
    def active(self) -> bool:
        """Whether the job has yet to end."""
        return self.state in ("starting", "running")


class _CancelledError(Exception):
    """The user asked the job to stop."""


@dataclass(frozen=True)
class Job:
    """The work on the run at ``out``."""

    out: Path

    @classmethod
    def named(cls, runs: Path, name: str) -> Job:
        """Return the job for a run that a user has named."""
        if not re.fullmatch(r"\w([\w .+-]{0,78}\w)?", name):
            raise InputError(
                "Name the run with letters and digits, and spaces, dots or dashes between."
            )
        return cls(runs / name)

    @classmethod
    def all_in(cls, runs: Path) -> list[Job]:
        """Return the jobs of a folder of runs, in order of name."""
        return [cls(runs / path.stem) for path in sorted(runs.glob(".jobs/*.json"))]

    def start(self, request: Request) -> None:
        """Start the work, and return at once."""
        load_settings(Settings, None, request.settings)
        if (status := self.status()) and status.active:
            raise InputError(f"{self.out.name} is being worked on. Wait for it, or cancel it.")
        self._file("cancel").unlink(missing_ok=True)
        self._write(Status(request=request))
        # With -P and this path, a user's analysis.py in the working folder cannot hide ours.
        search = os.pathsep.join([str(Path(__file__).parents[1]), *filter(None, sys.path)])
        with self._file("log").open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(self.out)],
                env=os.environ | {"PYTHONPATH": search},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        threading.Thread(target=process.wait, daemon=True).start()

    def status(self) -> Status | None:
        """Return how the job is doing, or None if there is none."""
        if not self._file("json").exists():
            return None
        status = self._read()
        waited = time.time() - self._file("json").stat().st_mtime
        if status.state == "running" or (status.active and waited > _SECONDS_TO_START):
            try:
                with FileLock(self._file("lock"), timeout=0):
                    status = self._read()  # It may have ended well just now.
            except Timeout:
                return status
            if status.active:
                message = f"It stopped without finishing. Its log is {self._file('log')}."
                return Status(request=status.request, state="failed", message=message)
        return status

    def cancel(self) -> None:
        """Ask the job to stop. What it has finished stays, so starting it again carries on."""
        self._file("cancel").touch()

    def forget(self) -> None:
        """Remove the record of a job that has ended. Its run stays."""
        for ending in ("json", "log", "cancel"):
            self._file(ending).unlink(missing_ok=True)

    def work(self) -> None:
        """Do the job in this process."""
        request, reported = self._read().request, 0.0

        def report(stage: str, done: int, total: int) -> None:
            nonlocal reported
            if self._file("cancel").exists():
                raise _CancelledError
            if not done or time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                reported = time.monotonic()
                self._write(
                    Status(request=request, state="running", message=stage, share=done / total)
                )

        with FileLock(self._file("lock")):
            try:
                self._carry_out(request, Workers(progress=report))
                end = {"state": "done", "message": "Finished."}
            except _CancelledError:
                end = {"state": "cancelled", "message": "Cancelled."}
            except (InputError, OSError) as error:
                end = {"state": "failed", "message": explain(error)}
            self._write(Status.model_validate({"request": request, **end}))

    def _carry_out(self, request: Request, workers: Workers) -> None:
        data = list(request.data)
        if request.sample:
            data.append(self.out.parent / "synthetic-data" / request.sample)
            write_sample(request.sample, data[-1], workers=workers)
        if data:
            settings = load_settings(Settings, None, request.settings)
            run_study(plan_study(data, settings, workers, request.fence), self.out, workers)
        if request.survey:
            # A study alone should not wait for these libraries.
            from analysis.survey import survey_run

            run = open_run(self.out)
            survey_run(run if request.fence is None else run.fenced(request.fence, None), workers)

    def _file(self, ending: str) -> Path:
        return self.out.parent / ".jobs" / f"{self.out.name}.{ending}"

    def _read(self) -> Status:
        return Status.model_validate_json(self._file("json").read_bytes())

    def _write(self, status: Status) -> None:
        with atomic(self._file("json")) as file:
            file.write(status.model_dump_json().encode())


if __name__ == "__main__":
    Job(Path(sys.argv[1])).work()
