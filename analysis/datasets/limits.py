"""How large an image may be, checked from its header before its pixels take memory."""

from collections.abc import Sequence

from analysis.errors import InputError

MOST_PIXELS = 80_000_000
MOST_CHANNELS = 256
# Over all channels, and all slices of a volume.
MOST_VALUES = 500_000_000


def check_size(source: object, shape: Sequence[int], slices: int = 1) -> None:
    """Refuse an image of ``(height, width, channels)`` that is empty or past a limit."""
    height, width, channels = shape
    for amount, limit, noun, mend in (
        (height * width, MOST_PIXELS, "pixels", "Shrink it, or cut it into tiles."),
        (channels, MOST_CHANNELS, "channels", "Keep fewer."),
        (height * width * channels * slices, MOST_VALUES, "values", "Cut it into parts."),
    ):
        if not 0 < amount <= limit:
            raise InputError(f"{source} has {amount:,} {noun}, and the limit is {limit:,}. {mend}")
