"""What the study finds on the real sets: the trend over ratios, the advice, the correlations."""

import pandas as pd

import flimboard
from analysis.ranking import advice, rank
from analysis.summary import over_seeds
from analysis.tasks import Workers
from benchmarks.common import REAL_SETS, real_run, report


def main() -> None:
    """Run the benchmark: ten splits of schisto, and three of the others."""
    runs = {
        name: real_run(name, 10 if name == "schisto" else 3, resplit=True) for name in REAL_SETS
    }
    means = over_seeds(pd.concat(run.metrics for run in runs.values()))
    first = means[(means["layer"] == 1) & (means["detached"] | (means["ratio"] == "1:1"))]
    report(
        "Layer 1, detached",
        first[["dataset", "ratio", "achieved_ratio", "f2_50", "sd", "objects"]],
    )
    report("Advice", pd.concat(advice(rank(run, Workers())) for run in runs.values()))
    tables = [flimboard.project_run(real_run(name)).correlation for name in REAL_SETS]
    overall = pd.concat(tables).query("metric == 'f2_50' and layer == 'all'")
    report(
        "Correlation with F2, one seed",
        overall[["dataset", "measure", "rho", "low", "high", "relation", "images"]],
    )


if __name__ == "__main__":
    main()
