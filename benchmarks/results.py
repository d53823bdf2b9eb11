"""What the study finds on the real sets, with a new split for each seed."""

from pathlib import Path

import flimboard
from analysis.ranking import advice, rank
from analysis.summary import over_seeds
from analysis.tasks import Workers
from benchmarks.common import real_run, report

# The first three are the nearest to the paper's. Brain is studied on FLAIR alone, as there.
SEEDS = {"schisto": 10, "planes": 10, "brain": 10, "polyps": 3, "signs": 3, "bleeding": 3}
CONFIGS = {"brain": {"config": Path(__file__).parents[1] / "data" / "brain.toml"}}


def main() -> None:
    """Print the best layers, the paired differences, the advice and the correlations."""
    for name, seeds in SEEDS.items():
        run = real_run(name, seeds, resplit=True, **CONFIGS.get(name, {}))
        means = over_seeds(run.metrics)
        first = means[(means["layer"] == 1) & (means["detached"] | (means["ratio"] == "1:1"))]
        columns = ["ratio", "achieved_ratio", "f2_50", "sd", "objects"]
        report(f"{name}: layer 1, detached", first[columns])
        for key in ("table1", "table4", "table5"):
            print(f"\n{flimboard.exhibit(run, key).render('md').decode()}")
        report(f"{name}: advice", advice(rank(run, Workers())))
    for name in SEEDS:
        table = flimboard.project_run(real_run(name, **CONFIGS.get(name, {}))).correlation
        overall = table.query("metric == 'f2_50' and layer == 'all'")
        columns = ["measure", "rho", "low", "high", "relation", "images"]
        report(f"{name}: correlation with F2, one seed", overall[columns])


if __name__ == "__main__":
    main()
