"""A sequence that makes its items when they are asked for, and holds none of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Lazy[Item](Sequence[Item]):
    """What ``make`` gives for each of some ``sources``, anew on every pass."""

    make: Callable[[Any], Item]
    sources: Sequence[Any]

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, index: Any) -> Any:
        return self.make(self.sources[index])

    def __iter__(self) -> Iterator[Item]:
        return map(self.make, self.sources)
