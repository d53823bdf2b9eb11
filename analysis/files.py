"""Writing files whole or not at all, and naming them by what they were made from."""

import hashlib
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pandas as pd
from pydantic_core import to_json

# Spreadsheets run a cell that starts with one of these; an apostrophe before it keeps it text.
_FORMULA = re.compile(r"^(?='*[=+\-@\t\r])")
_ESCAPED = re.compile(r"^'(?='*[=+\-@\t\r])")
_NAME_COLUMNS = ("run", "dataset", "image")


def digest(*parts: object) -> str:
    """Return a short name that changes when any part does. Parts are bytes, or fit in JSON."""
    hasher = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes | memoryview) else to_json(part)
        hasher.update(hashlib.sha256(data).digest())
    return hasher.hexdigest()[:20]


@contextmanager
def atomic(path: Path) -> Iterator[BinaryIO]:
    """Open a file that appears at ``path`` only once it is written in full."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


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
