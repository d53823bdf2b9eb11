"""``flimboard check``: every problem of a folder at once."""

from dataclasses import dataclass
from pathlib import Path

from analysis.datasets.dataset import Dataset
from analysis.datasets.layout import find_layout
from analysis.datasets.names import list_problems
from analysis.datasets.reading import inspect
from analysis.datasets.split import listed_training
from analysis.settings import DataSettings
from analysis.tasks import Workers


@dataclass(frozen=True)
class Checkup:
    """The sound part of a folder, the problems that would stop a command, and lesser notes."""

    dataset: Dataset | None
    problems: list[str]
    notes: list[str]


def check_folder(root: Path, settings: DataSettings, workers: Workers) -> Checkup:
    """Read every image, truth file, seeds file and list below a folder."""
    layout = find_layout(root, settings.marker_folder)
    found = inspect(layout, settings, workers=workers, wanted="all")
    labelled = [source.image for source in layout.sources if source.truth or source.markers]
    problems = list(found.problems)
    for path in filter(None, (settings.train_list or listed_training(root), settings.test_list)):
        problems += list_problems(path, labelled, "image with truth or markers") if labelled else []
    notes = [f"{name} has no image." for name in layout.unused]
    if any(source.truth for source in layout.sources):
        notes += [
            f"{source.image} has no truth file, so it is never scored. If it shows no object, "
            "give it an empty mask or label file."
            for source in layout.sources
            if not source.truth
        ]
    elif not labelled:
        notes.append("There is no truth and there are no markers. To train, draw some in the app.")
    return Checkup(found.dataset, problems, notes)
