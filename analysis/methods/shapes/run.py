"""A shape experiment's run: its cases, masks and scores, and any contour's evolution."""

from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.experiments import Experiment
from analysis.files import Stamp, read_csv, stamp
from analysis.methods.shapes.cases import Cases, read_cases
from analysis.methods.shapes.evolution import Frame
from analysis.methods.shapes.features import FEATURES
from analysis.methods.shapes.segmenter import Segmenter
from analysis.methods.shapes.settings import ShapeSettings
from flimcore import Array

SEGMENTATION = "segmentation.csv"


class ShapesRun(Experiment[ShapeSettings]):
    """It holds all its cases, so it needs no data folder."""

    @cached_property
    def segmentation(self) -> pd.DataFrame:
        """A row for each setting, test case and method."""
        return read_csv(self.folder / SEGMENTATION)

    def title(self, setting: int) -> str:
        """Return a setting's number and its feature."""
        return f"Setting {setting}: {FEATURES[setting][0]}"

    def test(self, setting: int) -> Cases:
        """Return a setting's test cases."""
        return self._read(setting)[1]

    def segmenter(self, setting: int) -> Segmenter:
        """Return what was learned from a setting's training cases."""
        return self._read(setting)[0]

    def masks(self, setting: int) -> dict[str, Array]:
        """Return each method's masks of the test cases."""
        with np.load(self.masks_path(setting)) as arrays:
            return dict(arrays)

    def evolution(self, setting: int, place: int, method: str) -> list[Frame]:
        """Evolve a test case's contour."""
        return self.segmenter(setting).evolution(self.test(setting).image(place), method)

    def cases_path(self, setting: int) -> Path:
        """Where a setting's cases are kept."""
        return self.folder / "cases" / f"setting-{self._known(setting)}.npz"

    def masks_path(self, setting: int) -> Path:
        """Where a setting's results are kept."""
        return self.folder / "masks" / f"setting-{self._known(setting)}.npz"

    def _known(self, setting: int) -> int:
        if setting not in self.settings.settings:
            has = ", ".join(map(str, self.settings.settings))
            raise InputError(f"This run has no setting {setting!r}. It has {has}.")
        return setting

    def _read(self, setting: int) -> tuple[Segmenter, Cases]:
        return _learned(stamp(self.cases_path(setting)), setting, self.settings, self.manifest.kind)


@lru_cache(6)
def _learned(
    cases: Stamp, setting: int, settings: ShapeSettings, kind: str
) -> tuple[Segmenter, Cases]:
    training, test = read_cases(cases.path)
    upright, cluttered = bool(settings.upright), kind != "digits"
    return Segmenter(training, setting, settings.distance, upright, settings.beta, cluttered), test
