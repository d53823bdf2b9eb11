"""How a model's settings did on training images that were left out, and saying so."""

import math
from collections.abc import Iterable

from analysis.description import describe_values
from analysis.metrics import f2_score
from analysis.settings import Record
from analysis.words import count

_Z_95 = 1.96


class Counts(Record):
    """The hits at IoU 0.5 among some detections, and the objects that there were to find."""

    hits: int
    detections: int
    objects: int

    @classmethod
    def of(cls, values: Iterable[int]) -> Counts:
        """Return the counts of three values, in the order of the fields."""
        return cls(**dict(zip(cls.model_fields, map(int, values), strict=True)))

    @property
    def f2(self) -> float:
        """Their F2."""
        return float(f2_score(self.hits, self.detections, self.objects))


class Validation(Record):
    """What was ``found`` in left-out images, and what would have been without the ``changes``.

    If they were ``outlined``, the objects were estimated from drawn markers.
    """

    folds: int
    outlined: bool
    candidates: int
    changes: dict[str, str | int | float | None]
    found: Counts
    by_default: Counts

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the F2. An image's objects are alike, so a fold counts once."""
        f2, pull = self.found.f2, _Z_95**2 / self.folds
        reach = math.sqrt(pull * f2 * (1 - f2) + pull**2 / 4)
        return max((f2 + pull / 2 - reach) / (1 + pull), 0), (f2 + pull / 2 + reach) / (1 + pull)

    def describe_choice(self) -> str:
        """Say what was chosen."""
        among = f"among {count(self.candidates, 'combination')} of settings"
        if not self.changes:
            return f"the defaults; {among}, none did clearly better"
        changes, before = describe_values(self.changes), self.by_default.f2
        return f"{changes}, {among}; the defaults had an F2 of {before:.2f}"

    def describe_sureness(self) -> str:
        """Say how far the model can be trusted."""
        found, (low, high) = self.found, self.interval
        return (
            f"F2 {found.f2:.2f} (95% interval {low:.2f} to {high:.2f}) on training images left out "
            f"in {self.folds} turns: {found.hits:,} of {count(found.objects, 'object')} found, "
            f"with {count(found.detections - found.hits, 'false alarm')}"
            + "; the objects' outlines are estimated from the markers" * self.outlined
            + "; these images also made the choice, which flatters it" * bool(self.changes)
        )
