"""The commands as Python calls."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.datasets.samples import write_sample
from analysis.errors import InputError
from analysis.features import PixelFeatures, pixel_features
from analysis.run import Run, open_run
from analysis.settings import load_settings
from analysis.study import plan_study, run_study
from analysis.tasks import Workers

if TYPE_CHECKING:
    from analysis.survey import Survey


def sample(kind: str, out: str | Path, *, images: int = 30, seed: int = 0) -> Path:
    """Write a synthetic data set (``eggs``, ``ships`` or ``brain``), and return its folder."""
    write_sample(kind, Path(out), images=images, seed=seed)
    return Path(out)


def study(
    *data: str | Path,
    out: str | Path,
    config: str | Path | None = None,
    workers: int | None = None,
    **settings: Any,
) -> Run:
    """Run the normalization study on folders of images with truth, and return the run.

    Keywords such as ``seeds=3`` or ``ratios=["10:1", "1:1"]`` override the TOML ``config``.
    """
    if not data:
        raise InputError("Give study at least one folder of images.")
    threads = Workers(workers)
    chosen = load_settings(Path(config) if config else None, settings)
    return run_study(plan_study([Path(root) for root in data], chosen, threads), Path(out), threads)


def project_run(run: Run | str | Path, *, workers: int | None = None, **options: Any) -> "Survey":
    """Do what ``flimboard project`` does, and return its three tables.

    The options are ``images``, ``method`` and ``quality``, as for the command.
    """
    from analysis.survey import survey_run  # A study alone should not wait for its libraries.

    return survey_run(_opened(run), Workers(workers), **options)


def features(run: Run | str | Path, image: str | Path, **options: Any) -> PixelFeatures:
    """Return an image's features, labels and coordinates at each layer.

    The options are ``dataset``, ``variant``, ``seed``, ``layer``, ``grid`` and ``projection``,
    as for ``flimboard features``.
    """
    return pixel_features(_opened(run), image, **options)


def _opened(run: Run | str | Path) -> Run:
    return run if isinstance(run, Run) else open_run(run)
