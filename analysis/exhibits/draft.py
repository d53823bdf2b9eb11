"""A run as picked for a paper: all that the exhibits are drawn from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from analysis.comparisons import against_attached, against_balanced, compare, resampled_scores
from analysis.datasets.dataset import Dataset
from analysis.description import describe_threshold
from analysis.drilldown.patches import PatchCloud, patch_clouds
from analysis.drilldown.result import Result
from analysis.errors import InputError
from analysis.exhibits.manuscript import Manuscript, among, require
from analysis.exhibits.style import ratio_styles
from analysis.files import digest
from analysis.findings import answer
from analysis.methods import FLIM
from analysis.projection.cache import Layout, Projection, lay_out_all
from analysis.run import Run, Space
from analysis.scoring import where
from analysis.summary import best_first, best_layers
from analysis.variants import BALANCED, Variant, tidy_ratios
from analysis.words import count, listing
from flimcore import Array


@dataclass(frozen=True, eq=False)
class Draft(Manuscript):
    """A study under some picks, which are checked at once. Numbers are computed only once."""

    run: Run
    pickable = ("datasets", "ratios", "layers", "images", "decoder", "seed", "metric", "method")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.run.manifest.method == FLIM and not self.ratios:
            raise InputError(
                "The ratios picked are all baselines or settings. Add a ratio, such as 1:1."
            )
        self.metrics, self.images  # noqa: B018

    @property
    def answers(self) -> dict[str, str]:
        """For each data set's label, its best result."""
        return {d.label: answer(self.of(d), self.picks.metric) for d in self.datasets}

    @property
    def identity(self) -> str:
        """A study stays the same one when it gains seeds."""
        return digest([trial for trial in self.run.manifest.trials if trial.seed == 0])

    @cached_property
    def datasets(self) -> list[Dataset]:
        """The data sets, in the order picked."""
        manifest = self.run.manifest
        picked = [manifest.dataset(name) for name in dict.fromkeys(self.picks.datasets)]
        return picked or list(manifest.datasets)

    @property
    def noun(self) -> str:
        """What the run sets side by side, such as a ratio."""
        return self.run.manifest.settings.noun

    @cached_property
    def variants(self) -> list[Variant]:
        """The encoders of the picked ratios and baselines."""
        variants = self.run.manifest.settings.variants
        names = [_tidied(name) for name in self.picks.ratios]
        columns = among(names, list(dict.fromkeys(v.column for v in variants)), self.noun)
        return [variant for variant in variants if variant.column in columns]

    @cached_property
    def ratios(self) -> list[str]:
        """The ratios, from most object to least."""
        return list(dict.fromkeys(variant.ratio for variant in self.variants if variant.ratio))

    @property
    def rivals(self) -> list[str]:
        """The `ratios`, or for a method that has none, the variants."""
        return self.ratios or [variant.name for variant in self.variants]

    @cached_property
    def layers(self) -> list[int]:
        """The layers' numbers."""
        return among(self.picks.layers, self.run.manifest.settings.scored_layers, "layer")

    @cached_property
    def decoder(self) -> str:
        """The decoder, by default the run's first."""
        picked = [self.picks.decoder] if self.picks.decoder else []
        return among(picked, self.run.manifest.settings.decoders, "decoder")[0]

    @property
    def threshold(self) -> str:
        """Where the decoder's saliency is cut, in words."""
        return describe_threshold(self.run.manifest.flim.cut(0, 0), self.decoder)

    @cached_property
    def images(self) -> dict[str, str]:
        """The image to show, by data set."""
        manifest, seed = self.run.manifest, self.picks.seed
        images = {d.name: manifest.default_image(d.name, seed) for d in self.datasets}
        scored = [(d, name) for d in images for name in manifest.trial(d, seed).split.scored]
        for picked in self.picks.images:
            fits = [(d, name) for d, name in scored if picked in (name, f"{d}/{name}")]
            if not fits:
                example = "/".join(scored[0])
                raise InputError(f"{picked} is no scored image. Name one, such as {example}.")
            images.update(fits)
        return images

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """The picked rows of ``metrics.csv``."""
        return where(self.all_decoders, decoder=self.decoder)

    @cached_property
    def all_decoders(self) -> pd.DataFrame:
        """The rows of ``metrics.csv`` that the picks leave, whatever their decoder."""
        table = self.run.metrics
        table = table[table["variant"].isin([variant.name for variant in self.variants])]
        table = table[table["layer"].isin(self.layers)]
        return pd.concat(where(table, dataset=dataset.name) for dataset in self.datasets)

    @cached_property
    def best(self) -> pd.DataFrame:
        """Each ratio's best layer, by F2 at IoU 0.5."""
        return best_layers(self.metrics)

    @cached_property
    def ratio_effects(self) -> pd.DataFrame:
        """Each encoder's paired differences from 1:1."""
        return self._compare(against_balanced(self.variants), "It needs 1:1 and another ratio.")

    @cached_property
    def detaching_effects(self) -> pd.DataFrame:
        """Each detached encoder's paired differences from the attached one."""
        return self._compare(against_attached(self.variants), "It needs both attachments.")

    @cached_property
    def patch_clouds(self) -> dict[str, dict[str, PatchCloud]]:
        """By data set, the patches at the first picked layer of its best encoder."""
        return {
            d.name: patch_clouds(self.run, self.best_result(d, layer=self.layers[0]).space)
            for d in self.datasets
        }

    @cached_property
    def styles(self) -> dict[str, dict[str, Any]]:
        """How each picked ratio or baseline is drawn, which does not depend on the picks."""
        styles = ratio_styles(self.run.manifest.settings.columns("detached"))
        return {variant.column: styles[variant.column] for variant in self.variants}

    @property
    def seeds(self) -> int:
        """How many seeds the run has."""
        return self.run.manifest.settings.seeds

    def of(self, dataset: Dataset) -> pd.DataFrame:
        """Return one data set's rows of `metrics`."""
        return where(self.metrics, dataset=dataset.name)

    def result(self, dataset: Dataset, variant: str, layer: int) -> Result:
        """Return a result at the picked seed, with the picked image in view."""
        space = Space(dataset.name, self.images[dataset.name], variant, layer, self.picks.seed)
        return Result(self.run, space, self.decoder)

    def best_result(self, dataset: Dataset, ratio: str = "", layer: int = 0) -> Result:
        """Return the best result of a ratio or of any, or else its encoder at another layer."""
        rows = where(self.best, dataset=dataset.name)
        row = best_first(rows[rows["ratio"].isin([ratio] if ratio else self.rivals)]).iloc[0]
        return self.result(dataset, row["variant"], layer or int(row["layer"]))

    def columns(self, attachment: str) -> list[Variant]:
        """Return an encoder for each picked ratio, of that attachment where there is a choice."""
        return [v for v in self.run.manifest.settings.columns(attachment) if v in self.variants]

    def layouts(self, results: Sequence[Result]) -> list[Layout]:
        """Return the results' final projections, making those that the run lacks."""
        projections = [Projection(each.run, each.space, self.picks.method) for each in results]
        return lay_out_all(projections, self.workers)

    def require_detections(self) -> None:
        """Leave the exhibit out if no encoder found anything."""
        require(self.metrics["detections"].any(), "Nothing was detected.")

    def scored_on(self) -> str:
        """Say, for a caption, how many objects stand behind the scores."""
        means = self.metrics.groupby("dataset")[["objects", "images"]].mean()
        parts = [
            f"{count(means['objects'][d.name], 'object')} in "
            f"{count(means['images'][d.name], 'image')} of {d.label}"
            for d in self.datasets
        ]
        varying = self.run.manifest.settings.resplit and self.seeds > 1
        subject = f"The {self.decoder} decoder" if self.ratios else f"Each {self.noun}"
        return f"{subject} is scored on {listing(parts)}" + (
            ", on average over the splits." if varying else "."
        )

    def stage_note(self, *, both: bool = True) -> str:
        """Explain, for a caption, layers such as ``1d``; with ``both``, 1:1 stands under each."""
        if not any(variant.detached for variant in self.variants):
            return ""
        twice = both and BALANCED in self.ratios and against_attached(self.variants)
        return "A d marks a detached encoder" + ", and 1:1 counts as either" * bool(twice) + ". "

    def estimate_note(self) -> str:
        """Say, for a caption, where the pixels' classes are only estimated."""
        names = [dataset.label for dataset in self.datasets if dataset.has_estimated_classes]
        return f" In {listing(names)}, the object is estimated from its box." if names else ""

    def shown(self) -> str:
        """Say, for a caption, which images and seed are shown."""
        names = [f"{self.images[dataset.name]} of {dataset.label}" for dataset in self.datasets]
        return f"Shown: {listing(names)}" + f", at seed {self.picks.seed}" * (self.seeds > 1) + "."

    def _compare(self, pairs: list[tuple[str, str]], reason: str) -> pd.DataFrame:
        require(pairs, reason)
        self.require_detections()
        tables = [compare(self.run, self.of(d), self._scores[d.name], pairs) for d in self.datasets]
        return pd.concat(tables, ignore_index=True).assign(metric=self.picks.metric)

    @cached_property
    def _scores(self) -> dict[str, Array]:
        metric = self.picks.metric
        return {d.name: resampled_scores(self.run, self.of(d), metric) for d in self.datasets}


def _tidied(name: str) -> str:
    with suppress(ValueError):
        return tidy_ratios([name])[0]
    return name
