"""What the benchmarks share: real data, runs kept between calls, timing and printing."""

import os
import platform
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

import flimboard

WORK = Path(__file__).parents[1] / "data" / "benchmarks"


def real_data(name: str) -> Path:
    """Return the folder of a real data set."""
    if "FLIMBOARD_TEST_DATA" not in os.environ:
        sys.exit("Set FLIMBOARD_TEST_DATA to the folder of real data; see docs/development.md.")
    return Path(os.environ["FLIMBOARD_TEST_DATA"]) / name


def real_run(name: str, seeds: int = 1, **settings: Any) -> flimboard.Run:
    """Return a study of a real set, made on the first call."""
    folder = WORK / "-".join([name, str(seeds), *settings])
    with suppress(flimboard.InputError):
        return flimboard.open_run(folder)
    return flimboard.study(real_data(name), out=folder, seeds=seeds, **settings)


def timed(
    work: Callable[..., Any], *arguments: Any, repeats: int = 1, **options: Any
) -> tuple[float, Any]:
    """Return the median seconds of some calls, and the last one's result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work(*arguments, **options)
        seconds.append(time.perf_counter() - start)
    return sorted(seconds)[repeats // 2], result


def report(title: str, rows: Any) -> None:
    """Print a table, under the machine that it was measured on."""
    print(f"\n{title} ({os.cpu_count()} cores, {platform.machine()})")
    print(pd.DataFrame(rows).round(4).to_string(index=False), flush=True)
