"""The commands as Python calls."""

from collections.abc import Sequence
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
    from analysis.exhibits.catalogue import Collection
    from analysis.exhibits.exhibit import Exhibit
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


def exhibit(run: Run | str | Path, name: str, **picks: Any) -> "Exhibit":
    """Return a table or figure, such as ``"table1"`` or ``"figure10"``.

    Its ``data`` is a DataFrame, and a figure's ``figure`` is Matplotlib's. The picks are
    ``datasets``, ``ratios``, ``layers``, ``images``, ``decoder``, ``seed``, ``metric``,
    ``method``, ``width`` and ``font``, as for ``flimboard figures``.
    """
    from analysis.exhibits.catalogue import make_exhibit
    from analysis.exhibits.draft import Draft
    from analysis.exhibits.picks import read_picks

    return make_exhibit(Draft(_opened(run), read_picks(picks)), name)


def figures(
    run: Run | str | Path,
    out: str | Path,
    *,
    only: Sequence[str] = (),
    force: bool = False,
    workers: int | None = None,
    **picks: Any,
) -> "Collection":
    """Do what ``flimboard figures`` does; return its ``exhibits``, and what it ``left_out``."""
    from analysis.exhibits.draft import Draft
    from analysis.exhibits.picks import read_picks
    from flimboard.publishing import publish

    draft = Draft(_opened(run), read_picks(picks), Workers(workers))
    return publish(draft, Path(out), [only] if isinstance(only, str) else only, force=force)[0]


def _opened(run: Run | str | Path) -> Run:
    return run if isinstance(run, Run) else open_run(run)
