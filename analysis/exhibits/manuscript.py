"""A run of any method, as picked for a paper."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from analysis.errors import InputError
from analysis.exhibits.picks import ONE_COLUMN, TWO_COLUMNS, Picks
from analysis.exhibits.sheet import Sheet
from analysis.exhibits.style import font_file
from analysis.files import digest
from analysis.tasks import Workers


class LeftOutError(InputError):
    """An exhibit makes no sense for this run. The message says why."""


def require(condition: object, reason: str) -> None:
    """Leave the exhibit out unless a condition holds."""
    if not condition:
        raise LeftOutError(reason)


def among[Option](picked: Sequence[Option], options: Sequence[Option], noun: str) -> list[Option]:
    """Return the picked options in their own order, or with no pick all."""
    for each in picked:
        if each not in options:
            has = ", ".join(map(str, options))
            raise InputError(f"This run has no {noun} {each!r}. It has {has}.")
    return [option for option in options if option in picked or not picked]


@dataclass(frozen=True, eq=False)
class Manuscript(ABC):
    """A run under some picks: all that a method's exhibits are drawn from."""

    # The picks that it takes, besides a width and a font.
    pickable: ClassVar[tuple[str, ...]] = ()

    run: Any
    picks: Picks = field(default_factory=Picks)
    workers: Workers = field(default_factory=Workers)

    def __post_init__(self) -> None:
        font_file(self.picks.font)
        taken = {"width", "font", *self.pickable}
        for name in self.picks.model_dump(exclude=taken, exclude_defaults=True):
            method = self.run.manifest.method
            raise InputError(f"A run of {method} has no {name} to pick. Leave that out.")

    @property
    @abstractmethod
    def answers(self) -> dict[str, str]:
        """For each data set's label, a sentence on what was found."""

    @property
    @abstractmethod
    def identity(self) -> str:
        """A digest that tells the run's exhibits from those of another."""

    def sheet(self, *, wide: bool) -> Sheet:
        """Return an empty figure, of the picked width or else of its natural one."""
        return Sheet(self.picks.width or (TWO_COLUMNS if wide else ONE_COLUMN), self.picks.font)


class ExperimentDraft(Manuscript):
    """An experiment under some picks."""

    @property
    def program(self) -> str:
        """The program and version that made the run."""
        return f"flimboard {self.run.manifest.versions['flimboard']}"

    @property
    def identity(self) -> str:
        """A digest of the data and the settings."""
        return digest(self.run.manifest.digest, self.run.settings)
