"""``run.json``: all that a run was made from, and where its parts are."""

import json
import os
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from pydantic import SerializeAsAny, ValidationError

from analysis.datasets.dataset import Dataset
from analysis.datasets.split import Split
from analysis.errors import InputError
from analysis.files import atomic
from analysis.methods import METHODS, part_of
from analysis.settings import Record, Settings, StudySettings
from analysis.version import VERSION

Kind = TypeVar("Kind", bound=StudySettings)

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
    """One data set under one seed. Paths are within the run.

    ``encoders`` names each variant's fitted file. Only FLIM has ``markers``.
    """

    dataset: str
    seed: int
    markers: str = ""
    encoders: dict[str, str]
    split: Split


class Manifest(Record):
    """A run's record. ``shown`` names the image of each data set whose features are stored."""

    format: int = FORMAT
    method: str
    complete: bool = False
    versions: dict[str, str]
    settings: SerializeAsAny[StudySettings]
    shown: dict[str, str] = {}  # noqa: RUF012
    trials: tuple[Trial, ...]
    datasets: tuple[Dataset, ...]

    @property
    def flim(self) -> Settings:
        """The settings, for what only a FLIM study has."""
        return self.settings_as(Settings)

    def settings_as(self, kind: type[Kind]) -> Kind:
        """Return the settings, for what only one method's studies have."""
        if not isinstance(self.settings, kind):
            raise InputError(f"This needs a run of {kind.method}, and this is of {self.method}.")
        return self.settings

    def dataset(self, name: str) -> Dataset:
        """Return a data set by name."""
        for dataset in self.datasets:
            if dataset.name == name:
                return dataset
        names = ", ".join(dataset.name for dataset in self.datasets)
        raise InputError(f"This run has no data set {name!r}. It has {names}.")

    def one_dataset(self, name: str | None) -> Dataset:
        """Return a data set by name, or with no name the only one."""
        if name is None and len(self.datasets) > 1:
            names = ", ".join(dataset.name for dataset in self.datasets)
            raise InputError(f"This run has several data sets. Choose one with --dataset: {names}.")
        return self.dataset(name or self.datasets[0].name)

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
    datasets = []
    for dataset in manifest.datasets:
        with suppress(ValueError):  # Windows has no way from one drive to another.
            way = Path(os.path.relpath(dataset.root, folder.resolve())).as_posix()
            dataset = dataset.model_copy(update={"from_run": way})
        datasets.append(dataset)
    record = manifest.model_copy(update={"datasets": tuple(datasets)})
    with atomic(folder / MANIFEST) as file:
        file.write(record.model_dump_json(indent=1).encode())


def read_manifest(folder: Path) -> Manifest:
    """Read a run's record. Data that has moved together with the run is found again."""
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(
            f"{folder} is no run: it has no {MANIFEST}. Give a folder that flimboard study wrote."
        )
    try:
        record = json.loads(path.read_bytes())
        if record["format"] > FORMAT or record["method"] not in METHODS:
            raise InputError(f"{path} was written by a newer flimboard. Upgrade to open it.")
        for dataset in record["datasets"]:
            beside = folder / (dataset["from_run"] or dataset["root"])
            if not os.path.isdir(dataset["root"]) and os.path.isdir(beside):  # noqa: PTH112
                dataset["root"] = beside.resolve()
        settings = part_of(record["method"], "settings").model_validate(record["settings"])
        return Manifest.model_validate(record | {"settings": settings})
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError, ValidationError):
        raise InputError(
            f"{path} is damaged, or was not written by flimboard. Run the study in a new folder."
        ) from None
