"""``run.json``: all that a run was made from, and where its parts are."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from analysis.datasets.dataset import Dataset
from analysis.datasets.split import Split
from analysis.errors import InputError
from analysis.files import atomic
from analysis.settings import Record, Settings
from analysis.version import VERSION

FORMAT = 1
MANIFEST = "run.json"

_LIBRARIES = (
    "numpy",
    "opencv-python-headless",
    "onnxruntime",
    "pillow",
    "pandas",
    "openTSNE",
    "faiss-cpu",
    "scikit-learn",
    "scipy",
    "umap-learn",
)


class Trial(Record):
    """One data set under one seed. Paths are within the run; ``encoders`` is by variant."""

    dataset: str
    seed: int
    markers: str
    encoders: dict[str, str]
    split: Split


class Manifest(Record):
    """A run's record. ``shown`` names the image of each data set whose features are stored."""

    format: int = FORMAT
    method: Literal["flim"] = "flim"
    complete: bool = False
    versions: dict[str, str]
    settings: Settings
    shown: dict[str, str] = {}  # noqa: RUF012
    trials: tuple[Trial, ...]
    datasets: tuple[Dataset, ...]

    def dataset(self, name: str) -> Dataset:
        """Return a data set by name."""
        for dataset in self.datasets:
            if dataset.name == name:
                return dataset
        names = ", ".join(dataset.name for dataset in self.datasets)
        raise InputError(f"This run has no data set {name!r}. It has {names}.")

    def trial(self, dataset: str, seed: int) -> Trial:
        """Return the trial of a data set and seed."""
        for trial in self.trials:
            if (trial.dataset, trial.seed) == (self.dataset(dataset).name, seed):
                return trial
        raise InputError(f"This run has no seed {seed}. It has 0 to {self.settings.seeds - 1}.")

    def default_image(self, dataset: str, seed: int) -> str:
        """Return the shown image, or if a seed does not score it, its first with an object."""
        names, entries = self.trial(dataset, seed).split.scored, self.dataset(dataset).entries
        shown = self.shown[dataset]
        return shown if shown in names else next(name for name in names if entries[name].boxes)


def library_versions() -> dict[str, str]:
    """Return the versions of flimboard and of the libraries that its numbers depend on."""
    return {"flimboard": VERSION} | {name: version(name) for name in _LIBRARIES}


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Write a run's record."""
    with atomic(folder / MANIFEST) as file:
        file.write(manifest.model_dump_json(indent=1).encode())


def read_manifest(folder: Path) -> Manifest:
    """Read a run's record."""
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(
            f"{folder} is no run: it has no {MANIFEST}. Give a folder that flimboard study wrote."
        )
    try:
        record = json.loads(path.read_bytes())
        if record["format"] > FORMAT:
            raise InputError(f"{path} was written by a newer flimboard. Upgrade to open it.")
        return Manifest.model_validate(record)
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError, ValidationError):
        raise InputError(
            f"{path} is damaged, or was not written by flimboard. Run the study in a new folder."
        ) from None
