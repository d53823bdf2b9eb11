"""Setting another run's results beside one's own, on the images that both score."""

from dataclasses import dataclass

from analysis.drilldown.result import Result
from analysis.errors import InputError
from analysis.run import Run, Space
from analysis.scoring import where
from analysis.summary import best_first, over_seeds


@dataclass(frozen=True)
class Beside:
    """The other run's data set and seed, and the ``images`` that neither run has trained on."""

    run: Run
    dataset: str
    seed: int
    images: tuple[str, ...]

    def results(self, image: str) -> list[Result]:
        """Return its columns at the layer, attachment and decoder of its best result."""
        means = over_seeds(where(self.run.metrics, dataset=self.dataset))
        best = best_first(means).to_dict("records")[0]

        def result(variant: str) -> Result:
            space = Space(self.dataset, image, variant, best["layer"], self.seed)
            return Result(self.run, space, best["decoder"], self.images, self.run.name)

        columns = self.run.manifest.settings.columns(result(best["variant"]).attachment)
        return [result(variant.name) for variant in columns]


def beside(run: Run, dataset: str, seed: int, other: Run) -> Beside:
    """Find the images of a trial that another run scores too, with the same name and content."""
    own = _scored(run, dataset, seed)
    seed = min(seed, other.manifest.settings.seeds - 1)
    for theirs in other.manifest.datasets:
        shared = tuple(sorted(name for name, _ in own & _scored(other, theirs.name, seed)))
        if any(theirs.entry(name).boxes for name in shared):
            return Beside(other, theirs.name, seed, shared)
    raise InputError(f"{other.name} scores none of these images with the same objects.")


def _scored(run: Run, dataset: str, seed: int) -> set[tuple[str, str]]:
    entries = run.manifest.dataset(dataset).entries
    return {(name, entries[name].digest) for name in run.manifest.trial(dataset, seed).split.scored}
