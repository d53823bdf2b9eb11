"""Counts and lists in sentences."""

from collections.abc import Sequence


def count(number: float, noun: str) -> str:
    """Return a count with its noun: ``1 image``, ``1,200 images``."""
    return f"{round(number):,} {noun}{'' if round(number) == 1 else 's'}"


def listing(parts: Sequence[str]) -> str:
    """Join parts as a sentence does: ``a, b and c``."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def span(values: Sequence[float]) -> str:
    """Write the range of some numbers: ``5``, or ``3 to 5``."""
    return " to ".join(f"{value:,g}" for value in sorted({min(values), max(values)}))


def some(names: Sequence[str], most: int = 3) -> str:
    """Name the first few of many, and count the rest."""
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)
