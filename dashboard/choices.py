"""The choices that pages share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from streamlit.delta_generator import DeltaGenerator

from analysis.drilldown.result import Result
from analysis.drilldown.selection import Selection
from analysis.experiments import Experiment, open_any
from analysis.files import Stamp, stamp
from analysis.manifest import MANIFEST
from analysis.methods import FLIM
from analysis.run import Run, Space, open_run
from analysis.terms import PROJECTIONS, TERMS
from analysis.variants import BALANCED
from dashboard import address
from dashboard.access import Access, access

# What belongs to one image, and what to one encoder's confidences.
OF_THE_IMAGE = ("selection", "zoom")
OF_THE_RESULT = ("threshold",)

ATTACHMENT_HELP = (
    "Attached encoders take their kernels from the scribbles, detached ones from the disks."
)


def load_run(folder: Path) -> Run:
    """Open a run as the visitor may see it, anew whenever its record has changed."""
    return _open(folder, (folder / MANIFEST).stat().st_mtime_ns, access())


def load_experiment(folder: Path) -> Run | Experiment:
    """Open the run of a method that gives no saliency, anew whenever its record has changed."""
    return _open_experiment(stamp(folder / MANIFEST))


@lru_cache(16)
def _open_experiment(record: Stamp) -> Run | Experiment:
    return open_any(record.path.parent)


@lru_cache(16)
def _open(folder: Path, written: int, rights: Access) -> Run:
    run = open_run(folder)
    if rights.fence is None:
        return run
    return run.fenced(rights.fence, None if rights.may_change else Path(_scratch().name))


@cache
def _scratch() -> TemporaryDirectory[str]:
    """Where a read-only app keeps the projections that it makes, until it stops."""
    return TemporaryDirectory(prefix="flimboard-")


def choose[Option](
    bar: DeltaGenerator,
    label: str,
    key: str,
    options: Sequence[Option],
    *,
    default: Option | None = None,
    show: Callable[[Option], str] = str,
    clears: Sequence[str] = (),
    width: int = 130,
    always: bool = False,
    help: str | None = None,
) -> Option:
    """Offer a choice that is kept under ``key`` in the address. A choice of one is not shown.

    Changing it removes the parts of the address named in ``clears``.
    """
    fallback = default if default in options and default is not None else options[0]
    chosen = {str(option): option for option in options}.get(address.get(key), fallback)
    if always or len(options) > 1:
        cleared = dict.fromkeys(clears)
        bar.selectbox(
            label,
            options,
            options.index(chosen),
            format_func=show,
            width=width,
            help=help,
            **address.widget(key, chosen, lambda new: address.update(**{key: new}, **cleared)),
        )
    return chosen


def choose_some[Option](
    bar: DeltaGenerator,
    label: str,
    key: str,
    options: Sequence[Option],
    *,
    show: Callable[[Option], str] = str,
    placeholder: str = "All",
    width: int = 380,
    always: bool = False,
) -> list[Option]:
    """Offer any number of choices, as `choose` offers one."""
    by_text = {str(option): option for option in options}
    chosen = [by_text[text] for text in address.get(key).split("\n") if text in by_text]
    if len(options) > (not always):
        bar.multiselect(
            label,
            options,
            chosen,
            format_func=show,
            placeholder=placeholder,
            width=width,
            **address.widget(
                key, chosen, lambda new: address.update(**{key: "\n".join(map(str, new))})
            ),
        )
    return chosen


def choose_page[Option](
    bar: DeltaGenerator, items: Sequence[Option], size: int
) -> Sequence[Option]:
    """Offer a long list in parts of some size, and return the chosen part."""

    def show(first: int) -> str:
        return f"{first + 1} to {min(first + size, len(items))}"

    first = choose(bar, "Showing", "from", range(0, max(len(items), 1), size), show=show)
    return items[first : first + size]


def choose_term(
    bar: DeltaGenerator, label: str, key: str, options: Sequence[str], width: int
) -> str:
    """Offer metrics or measures by their names, with the chosen one's line of help."""
    current = address.get(key) if address.get(key) in options else options[0]
    return choose(
        bar,
        label,
        key,
        options,
        show=lambda n: TERMS[n].name,
        width=width,
        help=TERMS[current].help,
    )


def choose_projection(bar: DeltaGenerator) -> str:
    """Offer the projections."""
    return choose(
        bar, "Projection", "method", list(PROJECTIONS), show=PROJECTIONS.__getitem__, width=100
    )


@dataclass(frozen=True)
class Scope:
    """The run and data set in view, and the bar that a page puts its own choices in."""

    run: Run
    dataset: str
    bar: DeltaGenerator

    @property
    def label(self) -> str:
        """The data set's name, saying whether it is synthetic."""
        return self.run.manifest.dataset(self.dataset).label

    def decoder(self) -> str:
        """Offer the run's decoders."""
        decoders = self.run.manifest.settings.decoders
        return choose(self.bar, "Decoder", "decoder", decoders, clears=OF_THE_RESULT)

    def seed(self) -> int:
        """Offer the run's seeds."""
        settings = self.run.manifest.settings
        clears = OF_THE_RESULT + OF_THE_IMAGE * settings.resplit
        return choose(self.bar, "Seed", "seed", range(settings.seeds), clears=clears, width=75)

    def image(self, seed: int, among: Sequence[str] = ()) -> str:
        """Offer the scored images or some ``among`` them, from the one whose score varies most."""
        manifest = self.run.manifest
        names = among or manifest.trial(self.dataset, seed).split.scored
        default = manifest.default_image(self.dataset, seed)
        return choose(
            self.bar, "Image", "image", names, default=default, clears=OF_THE_IMAGE, width=190
        )

    def variant(self) -> str:
        """Offer the run's variants."""
        settings, is_flim = self.run.manifest.settings, self.run.manifest.method == FLIM
        about = "Object to background pixels behind the normalization. " + ATTACHMENT_HELP
        return choose(
            self.bar,
            "Encoder" if is_flim else settings.noun.capitalize(),
            "variant",
            [variant.name for variant in settings.variants],
            default=settings.middle.name,
            clears=OF_THE_RESULT,
            width=150,
            help=about if is_flim else None,
        )

    def layer(self, *, scored: bool = False) -> int:
        """Offer the layers, or only those that are ``scored``."""
        own = self.run.manifest.settings.scored_layers
        layers = own if scored else range(1, own[-1] + 1)
        return choose(
            self.bar, "Layer", "layer", layers, default=own[0], clears=OF_THE_RESULT, width=75
        )

    def result(self, *, with_image: bool = True) -> Result:
        """Offer all that picks one result, and the image to see it on."""
        variant, layer = self.variant(), self.layer(scored=not with_image)
        space = Space(self.dataset, "", variant, layer, self.seed())
        decoder = self.decoder()
        image = self.image(space.seed) if with_image else self.run.manifest.shown[self.dataset]
        return Result(self.run, replace(space, image=image), decoder)


def current_selection() -> Selection | None:
    """Return the selection in the address."""
    return Selection.from_text(address.get("selection"))


def open_compare(run: Run, variant: str, layer: int, /, **more: object) -> None:
    """Open Compare on the ratios of a result's layer and attachment, with its panel marked."""
    chosen = run.manifest.settings.variant(variant)
    markers = "attached" if chosen.detached is False and chosen.ratio != BALANCED else None
    address.go(
        "compare", variant=variant, layer=layer, markers=markers, panels=None, marked="yes", **more
    )
