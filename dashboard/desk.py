"""A visitor's work on the Draw page: the open folder, the strokes to undo, and the live model."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from analysis.drawing import Change, Easel, Stroke
from analysis.drilldown.pictures import shrunk
from analysis.errors import InputError, explain
from analysis.models.model import Model
from analysis.settings import ModelSettings
from dashboard.components import png
from dashboard.components.sketching import LONGEST_SIDE

if TYPE_CHECKING:
    from collections.abc import Callable

_REMEMBERED_ACTIONS = 200


@dataclass
class Desk:
    """``done`` holds the ids of the browser's actions; ``off`` the kernels switched off."""

    easel: Easel
    changes: list[Change] = field(default_factory=list)
    done: list[str] = field(default_factory=list)
    failure: str = ""
    off: frozenset[int] = frozenset()
    _trained: tuple[object, Model | str] = (None, "")

    def carry_out(self, actions: list[dict[str, Any]]) -> None:
        """Draw or undo, for each action that is new. The browser repeats one until it is done."""
        for action in actions:
            if action["id"] in self.done:
                continue
            try:
                if "stroke" in action:
                    self.changes.append(self.easel.draw(Stroke.model_validate(action["stroke"])))
                elif self.changes:
                    self.easel.undo(self.changes[-1])
                    self.changes.pop()
            except (InputError, OSError) as error:
                self.failure = f"The last stroke was not saved. {explain(error)}"
            else:
                self.failure = ""
            self.done = [*self.done[-_REMEMBERED_ACTIONS:], action["id"]]

    def model(self, settings: ModelSettings) -> Model | str:
        """Return the model of the markers as they are now, or else what stands in its way."""
        key = (self.easel.marked(), settings)
        if self._trained[0] != key:
            try:
                self._trained = (key, self.easel.train(settings))
            except InputError as error:
                self._trained = (key, str(error))
            self.off = frozenset()  # These are other kernels.
        trained = self._trained[1]
        return trained if isinstance(trained, str) else trained.without(self.off)

    @cached_property
    def picture(self) -> Callable[[str], str]:
        """From an image's name to its picture as a data URL."""
        return lru_cache(2)(lambda name: png(shrunk(self.easel.picture(name), LONGEST_SIDE)))

    @cached_property
    def thumbnail(self) -> Callable[[str], Any]:
        """From an image's name to a small picture of it."""
        return lru_cache(64)(lambda name: shrunk(self.easel.picture(name), 140))
