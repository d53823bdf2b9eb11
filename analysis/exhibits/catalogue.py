"""A method's exhibits by name, and making those that suit a run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from analysis.errors import InputError, MissingImagesError
from analysis.exhibits.citing import Methods
from analysis.exhibits.draft import Draft
from analysis.exhibits.exhibit import Exhibit
from analysis.exhibits.manuscript import LeftOutError, Manuscript
from analysis.exhibits.picks import Picks
from analysis.experiments import Experiment
from analysis.methods import part_of
from analysis.run import Run
from analysis.tasks import Workers


@dataclass(frozen=True, eq=False)
class Paper:
    """A method's paragraph, and each exhibit's title with how to make it of a draft."""

    methods: Callable[[Any], Methods]
    exhibits: dict[str, tuple[str, Callable[[Any], Exhibit]]]
    draft: type[Manuscript] = Draft

    def heading(self, key: str) -> str:
        """Return what readers call an exhibit: ``Table 1: Best layers``."""
        kind = key.rstrip("0123456789")
        return f"{kind.capitalize()} {key.removeprefix(kind)}: {self.exhibits[key][0]}"

    def known(self, key: str) -> str:
        """Return an exhibit's key, if there is such an exhibit."""
        if key not in self.exhibits:
            names = ", ".join(self.exhibits)
            raise InputError(f"There is no exhibit {key!r}. Choose among {names}.")
        return key


@dataclass(frozen=True, eq=False)
class Collection:
    """The exhibits that make sense for a run, and the reason for each that does not."""

    exhibits: dict[str, Exhibit]
    left_out: dict[str, str]


def draft_of(run: Run | Experiment, picks: Picks, workers: Workers | None = None) -> Manuscript:
    """Return a run of any method under some picks."""
    return part_of(run.manifest.method, "paper").draft(run, picks, workers or Workers())


def paper_of(draft: Manuscript) -> Paper:
    """Return the paper of a run's method."""
    return part_of(draft.run.manifest.method, "paper")


def make_exhibit(draft: Manuscript, key: str) -> Exhibit:
    """Return one exhibit, or raise `LeftOutError` if it makes no sense for the run."""
    paper = paper_of(draft)
    title, make = paper.exhibits[paper.known(key)]
    return replace(make(draft), name="-".join([key, *title.lower().split()]))


def collect(draft: Manuscript, keys: Sequence[str] = ()) -> Collection:
    """Make some exhibits, or by default all."""
    found, paper = Collection({}, {}), paper_of(draft)
    for key in [paper.known(key) for key in keys] or paper.exhibits:
        try:
            found.exhibits[key] = make_exhibit(draft, key)
        except LeftOutError as error:
            found.left_out[key] = str(error)
        except MissingImagesError:
            found.left_out[key] = (
                "It needs the images, which have moved. flimboard app asks where to."
            )
    return found
