"""``run.json``: all that a run was made from, and where its parts are."""

import json
import os
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Self

from pydantic import SerializeAsAny, ValidationError

from analysis.datasets.dataset import SYNTHETIC_NOTICE, Dataset
from analysis.datasets.split import Split
from analysis.errors import InputError
from analysis.files import atomic
from analysis.methods import METHODS, part_of
from analysis.settings import PATH_SETTINGS, BaseSettings, Record, Settings, StudySettings
from analysis.version import VERSION

FORMAT = 1
MANIFEST = "run.json"

_OTHER_DATA = "other data, or files that have since changed"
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

    ``encoders`` names each variant's fitted file. Only FLIM has ``markers``. A method that
    trains in ``folds`` lists that of each training image.
    """

    dataset: str
    seed: int
    markers: str = ""
    encoders: dict[str, str]
    split: Split
    folds: tuple[int, ...] = ()


class RunRecord(Record):
    """What the record of any run holds."""

    format: int = FORMAT
    method: str
    complete: bool = False
    versions: dict[str, str]
    settings: SerializeAsAny[Record]

    def departure(self, old: Self) -> str:
        """Say how a stored run of the same method differs from this plan, if it does."""
        # Files may have moved; what they hold shows elsewhere in the record.
        before, after = (
            each.settings.model_dump(exclude={"seeds", *PATH_SETTINGS}) for each in (old, self)
        )
        changed = [name for name in before if before[name] != after[name]]
        if changed:
            return f"another setting of {', '.join(changed)}"
        had, has = (getattr(each.settings, "seeds", 1) for each in (old, self))
        return f"more seeds ({had})" * (had > has)

    def stored_in(self, folder: Path) -> Self:
        """Return the record as it is written to a folder."""
        return self


class ExperimentRecord(RunRecord):
    """An `Experiment`'s record. ``digest`` is of its inputs, and ``kind`` says what they are."""

    dataset: str
    kind: str
    synthetic: bool
    digest: str

    @classmethod
    def of(cls, data: Path, settings: BaseSettings, kind: str, digest: str) -> Self:
        """Return the plan for an experiment on a folder or a file."""
        return cls(
            method=settings.method,
            versions=library_versions(),
            settings=settings,
            dataset=data.resolve().name,
            kind=kind,
            synthetic=(data / SYNTHETIC_NOTICE).exists(),
            digest=digest,
        )

    def departure(self, old: Self) -> str:
        """Say how a stored run of the same method differs from this plan, if it does."""
        return super().departure(old) or _OTHER_DATA * (old.digest != self.digest)


class Manifest(RunRecord):
    """A study's record. ``shown`` names the image of each data set whose features are stored."""

    settings: SerializeAsAny[StudySettings]
    shown: dict[str, str] = {}  # noqa: RUF012
    trials: tuple[Trial, ...]
    datasets: tuple[Dataset, ...]

    @property
    def flim(self) -> Settings:
        """The settings, for what only a FLIM study has."""
        return self.settings_as(Settings)

    def settings_as[Kind: StudySettings](self, kind: type[Kind]) -> Kind:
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

    def departure(self, old: Self) -> str:
        """Say how a stored study differs from this plan. Adding seeds is no departure."""
        if changed := super().departure(old):
            return changed
        if list(map(_contents, old.datasets)) != list(map(_contents, self.datasets)):
            return _OTHER_DATA
        if list(map(_resolved, old.datasets)) != list(map(_resolved, self.datasets)):
            return "other settings for a data set"
        if any(trial not in self.trials for trial in old.trials):
            return "other training images, or another flimboard version"
        return ""

    def stored_in(self, folder: Path) -> Self:
        """Return the record with the way from a folder to each data set."""
        datasets = []
        for dataset in self.datasets:
            with suppress(ValueError):  # Windows has no way from one drive to another.
                way = Path(os.path.relpath(dataset.root, folder.resolve())).as_posix()
                dataset = dataset.model_copy(update={"from_run": way})
            datasets.append(dataset)
        return self.model_copy(update={"datasets": tuple(datasets)})


def _contents(dataset: Dataset) -> tuple[str, list[tuple[str, str, str | None]]]:
    return dataset.name, [(entry.name, entry.digest, entry.drawn) for entry in dataset.images]


def _resolved(dataset: Dataset) -> dict[str, object]:
    return dataset.settings.model_dump(exclude=set(PATH_SETTINGS))


def library_versions(*more: str) -> dict[str, str]:
    """Return the versions of flimboard and of the libraries that its numbers depend on."""
    return {"flimboard": VERSION} | {name: version(name) for name in (*_LIBRARIES, *more)}


def write_manifest(folder: Path, record: RunRecord) -> None:
    """Write a run's record."""
    with atomic(folder / MANIFEST) as file:
        file.write(record.stored_in(folder).model_dump_json(indent=1).encode())


def read_manifest(folder: Path) -> Manifest | ExperimentRecord:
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
        for dataset in record.get("datasets", ()):
            beside = folder / (dataset["from_run"] or dataset["root"])
            if not os.path.isdir(dataset["root"]) and os.path.isdir(beside):  # noqa: PTH112
                dataset["root"] = beside.resolve()
        settings = part_of(record["method"], "settings").model_validate(record["settings"])
        kind = Manifest if METHODS[record["method"]].steps else ExperimentRecord
        return kind.model_validate(record | {"settings": settings})
    except json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError, ValidationError:
        raise InputError(
            f"{path} is damaged, or was not written by flimboard. Run the study in a new folder."
        ) from None


def read_finished(folder: Path) -> Manifest | ExperimentRecord:
    """Read the record of a run that has finished."""
    if not (record := read_manifest(folder)).complete:
        raise InputError(f"The study in {folder} has not finished. Start it again to carry on.")
    return record
