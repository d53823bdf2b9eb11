"""What a run shows, in sentences that commands and pages share."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from analysis.ranking import PAPER_ADVICE
from analysis.summary import best_first, best_layers
from analysis.terms import ENOUGH_IMAGES, NO_RELATION, TERMS, TOO_FEW
from analysis.variants import BALANCED
from analysis.words import count

Row = Mapping[Hashable, Any]


def answer(metrics: pd.DataFrame, metric: str) -> str:
    """Say which result of one data set and decoder is best, and how it compares with 1:1."""
    rows = best_first(best_layers(metrics, metric), metric)
    best, *others = rows.to_dict("records")
    name = TERMS[metric].name
    if (metrics[metric] == 0).all():
        return f"No result has any {name}: all score 0."

    def score(row: Row) -> str:
        return f"{row[metric]:.2f}" + (f" ± {row['sd']:.2f}" if row["seeds"] > 1 else "")

    layer = f" at layer {best['layer']}" * bool(metrics["ratio"].notna().any())
    text = f"{best['variant']}{layer} has the best {name}, {score(best)}"
    for row in others:
        if row["ratio"] == BALANCED:
            text += f", against {score(row)} for 1:1 at its best layer"
    return f"{text}, over {count(best['objects'], 'object')} and {count(best['seeds'], 'seed')}."


def format_rho(row: Row) -> str:
    """Write a correlation with its interval."""
    return f"{row['rho']:+.2f} ({row['low']:+.2f} to {row['high']:+.2f})"


def relation_sentence(row: Row) -> str:
    """Say what one row of ``correlation.csv`` shows."""
    measure, metric = (
        TERMS[row["measure"]].name,
        TERMS[row["metric"]].name,
    )
    scope = "over all layers" if row["layer"] == "all" else f"within layer {row['layer']}"
    if row["relation"] == TOO_FEW:
        return f"{measure} and {metric} have too few distinct values {scope} to be compared."
    verb = {NO_RELATION: "shows no relation to", "positive": "rises with", "negative": "falls with"}
    return f"{measure} {verb[row['relation']]} {metric} {scope}: ρ = {format_rho(row)}."


def verdict(rows: pd.DataFrame) -> str:
    """Sum up the correlations of one data set, decoder, metric and choice of layers."""
    measured = rows[rows["relation"] != TOO_FEW]
    related = measured[measured["relation"] != NO_RELATION]
    metric = TERMS[rows["metric"].iloc[0]].name
    if measured.empty:
        return f"There are too few distinct results to relate separability to {metric}."
    if related.empty:
        return f"No measure shows a relation to {metric}: every interval includes 0."
    strongest = related.sort_values("rho", key=abs).to_dict("records")[-1]
    return (
        f"For {len(related)} of {len(measured)} measures the interval excludes 0. "
        f"The strongest: {relation_sentence(strongest)}"
    )


def basis(row: Row) -> str:
    """Say what a correlation rests on, and whether that is enough."""
    text = f"Measured on {count(row['images'], 'scored image')} and {count(row['seeds'], 'seed')}."
    if row["exploratory"]:
        text += f" With under {ENOUGH_IMAGES} images, the result is exploratory."
    return text


def advice_sentence(row: Row) -> str:
    """Say what a row of `analysis.ranking.advice` recommends, and what that loses."""
    text = f"The training images alone recommend {row['variant']}, layer {row['layer']}"
    if row["seeds"] > 1:
        text += f" (in {row['votes']} of {row['seeds']} seeds)"
    text += (
        f". Following them loses {row['lost']:.3f} of the best F2 in hindsight, {row['best']:.3f}"
    )
    if pd.notna(row["paper_lost"]):
        variant, layer = PAPER_ADVICE
        text += f"; the paper's advice ({variant}, layer {layer}) loses {row['paper_lost']:.3f}"
    return text + "."
