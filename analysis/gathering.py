"""Gathering the outputs of a study's scoring tasks into the run's tables."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from analysis.files import atomic, write_csv
from analysis.manifest import Manifest, Trial
from analysis.run import DETECTIONS, IMAGE_SCORES, METRICS
from analysis.scoring import KEY, f2_ceiling, pool, unpack
from analysis.steps import steps_of
from analysis.storage import load_encoder


def write_tables(out: Path, plan: Manifest, parts: Sequence[Sequence[Path]]) -> dict[str, str]:
    """Write the tables from each trial's parts, holding one trial at a time.

    Return each data set's image with objects whose F2 varies most over the first seed's results.
    """
    metrics, shown, writers = [], dict[str, str](), dict[str, pq.ParquetWriter]()
    with ExitStack() as stack:
        for trial, paths in zip(plan.trials, parts, strict=True):
            key = {"method": plan.method, "dataset": trial.dataset, "seed": trial.seed}
            images, detections = unpack(pa.concat_tables(map(pq.read_table, paths)), **key)
            for name, rows in ((IMAGE_SCORES, images), (DETECTIONS, detections)):
                table = pa.Table.from_pandas(rows, preserve_index=False)
                if name not in writers:
                    file = stack.enter_context(atomic(out / name))
                    writers[name] = stack.enter_context(pq.ParquetWriter(file, table.schema))
                writers[name].write_table(table)
            metrics.append(_metrics(out, plan, trial, pool(images, detections)))
            if trial.seed == 0:
                spreads = images[images["objects"] > 0].groupby("image")["f2_50"].var(ddof=0)
                shown[trial.dataset] = str(spreads.idxmax())
    write_csv(pd.concat(metrics), out / METRICS)
    return shown


def _metrics(out: Path, plan: Manifest, trial: Trial, pooled: pd.DataFrame) -> pd.DataFrame:
    dataset = plan.dataset(trial.dataset)
    rows = _ratio_columns(out, plan, trial, pooled).join(pooled.drop(columns=KEY))
    contenders = steps_of(plan.method).contenders_of(out, dataset, plan.settings, trial)
    floors = {name: load().cut.floor for name, load in contenders.items()}
    ceilings = {floor: f2_ceiling(dataset, trial.split, floor) for floor in set(floors.values())}
    ceiling = rows["variant"].map(floors).map(ceilings)
    return rows.assign(f2_ceiling=ceiling, synthetic=dataset.synthetic)


def _ratio_columns(out: Path, plan: Manifest, trial: Trial, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows' keys, with the ratio asked for and the one achieved at their layer."""

    def achieved(variant: str, layer: int) -> float:
        return load_encoder(out / trial.encoders[variant]).blocks[layer - 1].achieved_ratio

    described = pd.DataFrame(
        {
            "variant": variant.name,
            "layer": number,
            "ratio": variant.ratio,
            "detached": variant.detached,
            "achieved_ratio": achieved(variant.name, number) if variant.ratio else np.nan,
        }
        for variant in plan.settings.variants
        for number in plan.settings.scored_layers
    )
    return rows[KEY].merge(described, how="left")
