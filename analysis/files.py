"""Writing files whole or not at all, and naming them by what they were made from."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pandas as pd
from filelock import FileLock, Timeout
from pydantic_core import to_json

from analysis.errors import InputError

# Spreadsheets run a cell that starts with one of these; an apostrophe before it keeps it text.
_FORMULA = re.compile(r"^(?='*[=+\-@\t\r])")
_ESCAPED = re.compile(r"^'(?='*[=+\-@\t\r])")
_NAME_COLUMNS = ("run", "dataset", "image", "concept", "bag")


def digest(*parts: object) -> str:
    """Return a short name that changes when any part does. Parts are bytes, or fit in JSON."""
    hasher = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes | memoryview) else to_json(part)
        hasher.update(hashlib.sha256(data).digest())
    return hasher.hexdigest()[:20]


class Stamp(NamedTuple):
    """A file as it is now, to cache what was read from it by."""

    path: Path
    times: tuple[int, int]
    size: int


def stamp(path: Path) -> Stamp:
    """Return a value that differs once a file has been written to."""
    status = path.stat()
    return Stamp(path.absolute(), (status.st_ctime_ns, status.st_mtime_ns), status.st_size)


def is_within(path: Path, folders: Sequence[Path] | None) -> bool:
    """Tell whether a path, its links followed, lies in one of some folders. None allows any."""
    return folders is None or any(path.resolve().is_relative_to(f.resolve()) for f in folders)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a folder for one command, making it if need be."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", timeout=0):
            yield
    except Timeout:
        raise InputError(
            f"Another command is writing to {folder}. Wait for it, or use another folder."
        ) from None


@contextmanager
def atomic(path: Path) -> Iterator[BinaryIO]:
    """Open a file that appears at ``path`` only once it is written in full."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):  # As when the disk is full.
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from None
        raise
    finally:
        partial.unlink(missing_ok=True)


def check_new(path: Path, content: bytes, *, force: bool = False) -> None:
    """Refuse to replace a file by another without ``force``."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a new file.")
    if not force and path.exists() and path.read_bytes() != content:
        raise InputError(f"{path} exists. Give a new file, or add --force to replace it.")


def write_new(path: Path, content: bytes, *, force: bool = False) -> None:
    """Write a file, if `check_new` allows it."""
    check_new(path, content, force=force)
    with atomic(path) as file:
        file.write(content)


def csv_text(table: pd.DataFrame) -> str:
    """Return a table as CSV in which no user's name can become a spreadsheet formula."""
    return _replace_in_names(table, _FORMULA, "'").to_csv(index=False, lineterminator="\n")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table as `csv_text` gives it."""
    with atomic(path) as file:
        file.write(csv_text(table).encode())


def read_csv(path: Path) -> pd.DataFrame:
    """Read what `write_csv` wrote. Names such as ``007`` and ``NA`` stay text."""
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys([*_NAME_COLUMNS, "variant", "ratio"], str),
        keep_default_na=False,
        na_values=[""],
    )
    return _replace_in_names(table, _ESCAPED, "")


def _replace_in_names(table: pd.DataFrame, pattern: re.Pattern[str], text: str) -> pd.DataFrame:
    names = [name for name in _NAME_COLUMNS if name in table]
    return table.assign(**{n: table[n].map(lambda cell: pattern.sub(text, cell)) for n in names})
