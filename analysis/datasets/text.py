"""Reading text files."""

from pathlib import Path

from charset_normalizer import from_bytes

from analysis.errors import InputError


def read_text(path: Path) -> str:
    """Return a file's text, whether it was saved as UTF-8, UTF-16 or Windows-1252."""
    text = from_bytes(path.read_bytes(), threshold=1, cp_isolation=_ENCODINGS).best()
    if text is None:
        raise InputError(f"{path} is not a text file. Save it as UTF-8.")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
