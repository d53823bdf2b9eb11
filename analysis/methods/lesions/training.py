"""One fold's two rounds of training. Each writes a file, so a stop loses at most one round."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
from safetensors.numpy import load_file

from analysis.datasets.dataset import Shelf
from analysis.manifest import Trial
from analysis.methods.lesions.frames import Lesson, field_of
from analysis.methods.lesions.maps import Palette
from analysis.methods.lesions.members import Member, network_of
from analysis.methods.lesions.patches import Patches
from analysis.methods.lesions.settings import Design, LesionSettings
from analysis.methods.lesions.windows import windows_of
from flimcore import Array

if TYPE_CHECKING:
    from analysis.methods.lesions.network import Network

HARD_SHARE = 0.3

_RATES = (1e-3, 5e-4)
_FEWER_UNSEEN = 5


@dataclass(frozen=True, eq=False)
class Fold:
    """A trial's training frames, of which those of one fold are held out.

    Its files hold a `Member` and the ``seconds`` that it took. The first round's has each patch's
    ``losses``, and the last one's each held-out frame's window ``logits/NUMBER``.
    """

    shelf: Shelf[Lesson]
    settings: LesionSettings
    trial: Trial
    number: int

    def first_round(self, design: Design, pretrained: Path, file: BinaryIO) -> None:
        """Train on all patches, and note how badly each is then classified."""
        settings, patches, start = self.settings, self._patches(held_out=False), time.monotonic()
        member = self._blank()
        network = network_of(settings.backbone, design.channels, load_file(pretrained))
        rows = [np.arange(len(patches.labels))] * settings.epochs
        for _ in self._train(network, member, patches, rows, 0):
            pass
        losses, seconds = _losses(network, member, patches), np.array([time.monotonic() - start])
        file.write(
            replace(member, weights=network.weights).to_bytes(losses=losses, seconds=seconds)
        )

    def second_round(self, design: Design, first: Path, file: BinaryIO) -> None:
        """Draw equally from the hard patches and from all, and keep the best epoch."""
        settings, arrays, rng = self.settings, load_file(first), self._rng(2)
        patches, unseen = self._patches(held_out=False), self._patches(held_out=True)
        start, total = time.monotonic() - arrays["seconds"][0], len(patches.labels)
        member = Member.of(arrays, settings.backbone, settings.side)
        hard = np.argsort(-arrays["losses"])[: round(HARD_SHARE * total) if design.hard else None]
        rows = [
            np.append(
                np.resize(rng.permutation(hard), total // 2), rng.permutation(total)[total // 2 :]
            )
            for _ in range(settings.epochs)
        ]
        network, best, least = member.network, member, np.inf
        for _ in self._train(network, member, patches, rows, 1):
            if (loss := _losses(network, member, unseen).sum()) <= least:
                best, least = replace(member, weights=network.weights), loss
        self._finish(best, start, file)

    def without_network(self, file: BinaryIO) -> None:
        """Fit the palette alone."""
        start = time.monotonic()
        self._finish(self._blank(), start, file)

    @cached_property
    def _field(self) -> Array:
        return field_of(list(map(self.shelf.load, self.trial.split.training)))

    def _lessons(self, *, held_out: bool) -> dict[int, Lesson]:
        named = enumerate(zip(self.trial.split.training, self.trial.folds, strict=True))
        return {
            n: self.shelf.load(name)
            for n, (name, fold) in named
            if (fold == self.number) == held_out
        }

    def _rng(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.trial.seed, self.number, purpose])

    def _blank(self) -> Member:
        palette = Palette.fit(list(self._lessons(held_out=False).values()), self._field)
        return Member(palette, {}, self.settings.backbone, self.settings.side)

    def _patches(self, *, held_out: bool) -> Patches:
        lessons = list(self._lessons(held_out=held_out).values())
        total = self.settings.patches // (_FEWER_UNSEEN if held_out else 1)
        return Patches.draw(lessons, self._field, total, self._rng(3))

    def _train(
        self,
        network: Network,
        member: Member,
        patches: Patches,
        rows: Sequence[Array],
        stage: int,
    ) -> Iterator[None]:
        rng = self._rng(stage)
        epochs = (patches.batches(own, member.palette, member.side, rng) for own in rows)
        return network.train(epochs, sum(map(len, rows)), _RATES[stage])

    def _finish(self, member: Member, start: float, file: BinaryIO) -> None:
        logits = {
            f"logits/{number}": member.logits(
                member.palette.stack(each.picture), windows_of(each.lesion.shape).squares
            )
            for number, each in self._lessons(held_out=True).items()
        }
        file.write(member.to_bytes(seconds=np.array([time.monotonic() - start]), **logits))


def _losses(network: Network, member: Member, patches: Patches) -> Array:
    logits = np.empty(len(patches.labels), np.float32)
    for rows, own in patches.plain(member.palette, member.side):
        logits[rows] = network.logits(own)
    return np.logaddexp(0, np.where(patches.labels, -logits, logits))
