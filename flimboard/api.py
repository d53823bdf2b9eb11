"""The commands as Python calls."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from numpy.typing import ArrayLike

from analysis.configuration import load_settings
from analysis.datasets.samples import write_sample
from analysis.errors import InputError
from analysis.executors import cluster_at
from analysis.experiments import Experiment, open_any
from analysis.features import PixelFeatures, pixel_features
from analysis.methods import part_of
from analysis.models.detection import detect_folder
from analysis.models.detector import Detector, load_model
from analysis.models.model import Model
from analysis.models.training import fit_arrays, train_folder
from analysis.run import Run, open_run
from analysis.settings import ModelSettings, Settings, StudySettings
from analysis.study import plan_study, run_study
from analysis.tasks import Workers

if TYPE_CHECKING:
    from analysis.exhibits.catalogue import Collection
    from analysis.exhibits.exhibit import Exhibit
    from analysis.methods.shapes.run import ShapesRun
    from analysis.survey import Survey


def sample(kind: str, out: str | Path, *, images: int | None = None, seed: int = 0) -> Path:
    """Write a synthetic data set, such as ``eggs``, and return its folder."""
    write_sample(kind, Path(out), images=images, seed=seed)
    return Path(out)


def study(
    *data: str | Path,
    out: str | Path,
    config: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> Run:
    """Run the normalization study on folders of images with truth, and return the run.

    Keywords such as ``seeds=3`` or ``ratios=["10:1", "1:1"]`` override the TOML ``config``.
    With the address of a Dask ``scheduler``, the work goes to its cluster.
    """
    return _study(Settings, data, out, config, workers, scheduler, settings)


def attention(
    *data: str | Path,
    out: str | Path,
    config: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> Run:
    """Do what ``flimboard attention`` does, and return the run. It is called like `study`."""
    return _study(part_of("attention", "settings"), data, out, config, workers, scheduler, settings)


def lesions(
    *data: str | Path,
    out: str | Path,
    config: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> Run:
    """Do what ``flimboard lesions`` does, and return the run. It is called like `study`."""
    return _study(part_of("lesions", "settings"), data, out, config, workers, scheduler, settings)


def shapes(
    data: str | Path,
    out: str | Path,
    *,
    config: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> ShapesRun:
    """Do what ``flimboard shapes`` does, and return the run."""
    from analysis.methods.shapes.experiment import run_shapes

    chosen = load_settings(
        part_of("shapes", "settings"), Path(config) if config else None, settings
    )
    with cluster_at(scheduler) as cluster:
        return run_shapes(Path(data), Path(out), chosen, Workers(workers, cluster=cluster))


def refine(
    model: Detector | str | Path, data: str | Path, *, workers: int | None = None, **settings: Any
) -> Detector:
    """Return a model that redraws another's outlines, after the masks of its training images."""
    from analysis.methods.shapes import refining
    from analysis.methods.shapes.settings import PriorSettings

    chosen = load_settings(PriorSettings, None, settings)
    return refining.refine(_loaded(model), Path(data), chosen, Workers(workers))


def scenes(
    data: str | Path,
    out: str | Path,
    *,
    task: str | None = None,
    config: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> Any:
    """Do what ``flimboard scenes`` does; return a `ScenesRun`, a `BagsRun` or a `CarsRun`."""
    from analysis.methods.scenes.tasks import TASKS, task_for

    task, source = task_for(Path(data), task)
    chosen = load_settings(part_of(task, "settings"), Path(config) if config else None, settings)
    with cluster_at(scheduler) as cluster:
        return TASKS[task](source, Path(out), chosen, Workers(workers, cluster=cluster))


def project_run(
    run: Run | str | Path,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Survey:
    """Do what ``flimboard project`` does, and return its three tables.

    The options are ``images``, ``method`` and ``quality``, as for the command.
    """
    from analysis.survey import survey_run  # A study alone should not wait for its libraries.

    with cluster_at(scheduler) as cluster:
        return survey_run(_opened(run), Workers(workers, cluster=cluster), **options)


def features(run: Run | str | Path, image: str | Path, **options: Any) -> PixelFeatures:
    """Return an image's features, labels and coordinates at each layer.

    The options are ``dataset``, ``variant``, ``seed``, ``layer``, ``grid`` and ``projection``,
    as for ``flimboard features``.
    """
    return pixel_features(_opened(run), image, **options)


def exhibit(run: Run | Experiment | str | Path, name: str, **picks: Any) -> Exhibit:
    """Return a table or figure, such as ``"table1"`` or ``"figure10"``.

    Its ``data`` is a DataFrame, and a figure's ``figure`` is Matplotlib's. The picks are
    ``datasets``, ``ratios``, ``layers``, ``images``, ``decoder``, ``seed``, ``metric``,
    ``method``, ``width`` and ``font``, as for ``flimboard figures``.
    """
    from analysis.exhibits.catalogue import draft_of, make_exhibit
    from analysis.exhibits.picks import read_picks

    return make_exhibit(draft_of(_any(run), read_picks(picks)), name)


def figures(
    run: Run | Experiment | str | Path,
    out: str | Path,
    *,
    only: Sequence[str] = (),
    force: bool = False,
    workers: int | None = None,
    **picks: Any,
) -> Collection:
    """Do what ``flimboard figures`` does; return its ``exhibits``, and what it ``left_out``."""
    from analysis.exhibits.catalogue import draft_of
    from analysis.exhibits.picks import read_picks
    from flimboard.publishing import publish

    draft = draft_of(_any(run), read_picks(picks), Workers(workers))
    return publish(draft, Path(out), [only] if isinstance(only, str) else only, force=force)[0]


def train(
    data: str | Path,
    out: str | Path | None = None,
    *,
    config: str | Path | None = None,
    workers: int | None = None,
    **settings: Any,
) -> Model:
    """Train a model on a folder, as ``flimboard train`` does, and save it if ``out`` is given."""
    chosen = load_settings(ModelSettings, Path(config) if config else None, settings)
    model = train_folder(Path(data), chosen, Workers(workers)).model
    if out is not None:
        model.save(out)
    return model


def fit(
    images: Sequence[ArrayLike],
    masks: Sequence[ArrayLike] | None = None,
    *,
    boxes: Sequence[ArrayLike] | None = None,
    markers: Sequence[ArrayLike] | None = None,
    **settings: Any,
) -> Model:
    """Train a model on grey, RGB or many-channel arrays, each labelled in one of three ways.

    A mask is above 0 on objects. Boxes are rows of ``x0, y0, x1, y1``. Markers are 1 on object,
    0 on background and -1 elsewhere. The model's ``predict`` takes an array of the same kind.
    """
    chosen = load_settings(ModelSettings, None, settings)
    return fit_arrays(images, chosen, masks=masks, boxes=boxes, markers=markers)


def detect(
    model: Detector | str | Path,
    images: str | Path,
    out: str | Path,
    *,
    extras: Sequence[str] = (),
    force: bool = False,
    workers: int | None = None,
) -> pd.DataFrame:
    """Do what ``flimboard detect`` does, and return ``detections.csv`` as a table.

    ``extras`` may name ``coco``, ``saliency``, ``masks`` and ``overlays``.
    """
    found = detect_folder(
        _loaded(model), Path(images), Path(out), Workers(workers), extras=extras, force=force
    )
    found.raise_problems()
    return found.detections


def _study(
    kind: type[StudySettings],
    data: Sequence[str | Path],
    out: str | Path,
    config: str | Path | None,
    workers: int | None,
    scheduler: str | None,
    settings: dict[str, Any],
) -> Run:
    if not data:
        raise InputError("Give at least one folder of images.")
    chosen = load_settings(kind, Path(config) if config else None, settings)
    with cluster_at(scheduler) as cluster:
        crew = Workers(workers, cluster=cluster)
        return run_study(plan_study([Path(root) for root in data], chosen, crew), Path(out), crew)


def _loaded(model: Detector | str | Path) -> Detector:
    return model if isinstance(model, Detector) else load_model(model)


def _opened(run: Run | str | Path) -> Run:
    return run if isinstance(run, Run) else open_run(getattr(run, "folder", run))


def _any(run: Run | Experiment | str | Path) -> Run | Experiment:
    return open_any(run) if isinstance(run, str | Path) else run
