"""The time and the sizes of a three-data-set export, with its projections cached."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import flimboard
from benchmarks.common import WORK, real_data, report, timed
from tests.browser import BIN

SETS = ("schisto", "planes", "brain")


def measure(seeds: int) -> dict[str, object]:
    """Export a run twice, each time by the command, and time the second."""
    folder = WORK / f"three-sets-{seeds}"
    if not (folder / "metrics.csv").exists():
        flimboard.study(*map(real_data, SETS), out=folder, seeds=seeds)
    with TemporaryDirectory() as temporary:
        exports = []
        for out in (Path(temporary, "first"), Path(temporary, "second")):
            command = [BIN / "flimboard", "figures", folder, "--out", out]
            seconds, _ = timed(subprocess.run, command, check=True, capture_output=True)
            exports.append({path.name: path.read_bytes() for path in out.iterdir()})
    sizes = {name: len(content) / 1e6 for name, content in exports[1].items()}
    return {
        "seeds": seeds,
        "seconds": seconds,
        "largest_pdf_MB": max(size for name, size in sizes.items() if name.endswith(".pdf")),
        "report_MB": sizes["report.html"],
        "same_bytes": exports[0] == exports[1],
    }


if __name__ == "__main__":
    report("Figures", [measure(seeds) for seeds in (1, 10)])
