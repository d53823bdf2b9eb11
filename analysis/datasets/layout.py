"""What a folder holds: its images, each with its truth and its drawn markers."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from analysis.datasets.box_tables import read_box_table
from analysis.datasets.images import IMAGE_SUFFIXES, suffix_of
from analysis.datasets.names import NameIndex
from analysis.datasets.roles import SEEDS_ENDING, File, describe, match, patients, shared_start
from analysis.datasets.truth import MASKS, TRUTH_FORMATS
from analysis.datasets.volumes import VOLUME_SUFFIXES, holds_labels, slice_marks
from analysis.errors import InputError, explain
from analysis.files import digest, is_within
from analysis.outputs import read_journal


@dataclass(frozen=True)
class Source:
    """An image's files, as paths from the data folder. ``key`` is its name in a table of truth."""

    image: str
    truth: str | None = None
    truth_format: str | None = None
    key: str = ""
    markers: str | None = None
    patient: str | None = None


@dataclass
class Layout:
    """A folder's images in order of name, the files that fit none, and what is unclear."""

    root: Path
    fence: Sequence[Path] | None = None
    sources: list[Source] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    # These matter only where markers are used.
    marker_problems: list[str] = field(default_factory=list)
    # The picture files, by what each is taken for.
    images: list[str] = field(default_factory=list)
    masks: list[str] = field(default_factory=list)

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Note a user's mistake, and go on to find the others."""
        try:
            yield
        except (InputError, OSError) as error:
            self.problems.append(explain(error))

    def complain(self, problem: str) -> None:
        """Note a problem of the folder's."""
        self.problems.append(f"In {self.root}, {problem}")


def find_layout(
    root: Path, marker_folder: Path | None = None, fence: Sequence[Path] | None = None
) -> Layout:
    """Find the images below ``root``, and pair each with its truth and its seeds file.

    Seeds files are sought in ``marker_folder``, if that is given. Links that lead outside the
    folders of a ``fence`` are passed over.
    """
    if not root.is_dir():
        problem = "is a file" if root.exists() else "does not exist"
        raise InputError(f"{root} {problem}. Give the folder that holds the images.")
    paths = sorted(_walk(root, fence))
    # A folder around everything, such as an unpacked "tumour-segmentation", gives no file a role.
    around = shared_start([p.split("/")[:-1] for p in paths if suffix_of(p) in IMAGE_SUFFIXES])
    files = [describe(path, around) for path in paths]
    pictures = [file for file in files if file.suffix in IMAGE_SUFFIXES]
    if not pictures:
        raise InputError(
            f"{root} holds no images. Give a folder with PNG, JPEG, TIFF, BMP, PGM or NIfTI files, "
            "in it or in folders below it."
        )
    layout = Layout(root, fence)
    images = _images_among(pictures)
    others = sorted(set(files) - set(images), key=lambda file: file.path)
    sources = _with_truth(layout, images, others)
    seeds = others if marker_folder is None else map(describe, sorted(_walk(marker_folder, fence)))
    drawn = [file for file in seeds if file.suffix == SEEDS_ENDING]
    used = {source.truth for source in sources.values()}
    layout.unused += [f.path for f in others if f.suffix in IMAGE_SUFFIXES and f.path not in used]
    layout.images = [file.path for file in sources]
    layout.masks = [file.path for file in pictures if file not in sources]
    layout.sources = _in_slices(layout, sources)
    _add_markers(layout, drawn, marker_folder)
    return layout


def find_images(
    path: Path, fence: Sequence[Path] | None = None
) -> tuple[Path, list[str], list[str]]:
    """Return a folder, the images in it or the one file given, and the masks passed over.

    Truth that is unclear or damaged does not matter here.
    """
    if path.is_file():
        root, files, masks = path.parent, [path.name], []
    else:
        layout = find_layout(path, fence=fence)
        root, files, masks = path, layout.images, layout.masks
    marks = {file: [""] for file in files}
    for file in (file for file in files if suffix_of(file) in VOLUME_SUFFIXES):
        with suppress(InputError, OSError):  # It says what is wrong when it is read.
            marks[file] = slice_marks(root / file)
    return root, [file + mark for file in files for mark in marks[file]], masks


def _walk(root: Path, fence: Sequence[Path] | None) -> Iterator[str]:
    """Yield the files below ``root``, without hidden ones, loops of links, or our own results."""
    results: dict[Path, set[str]] = {}
    for folder, children, names in os.walk(root, followlinks=True):
        here = Path(folder)
        within = here.relative_to(root)
        looped = here.resolve() in {(root / parent).resolve() for parent in within.parents}
        if looped or not is_within(here, fence) or ("run.json" in names and here != root):
            children.clear()
            continue
        results |= {here / name: digests for name, digests in read_journal(here)[1].items()}
        children[:] = [name for name in children if not name.startswith((".", "__MACOSX"))]
        for path in (here / name for name in names if not name.startswith(".")):
            # A result that someone has corrected, such as a mask, is theirs.
            if is_within(path, fence) and not (
                path in results and digest(path.read_bytes()) in results[path]
            ):
                yield (within / path.name).as_posix()


def _images_among(pictures: list[File]) -> list[File]:
    """Tell images from masks. A name such as *Ann 1* is a mask's only if a mask has its word."""
    plain = [file for file in pictures if not file.marked_as_truth]
    marked = [file for file in pictures if file.marked_as_truth]
    words = {w for _, mask in match(plain, marked, "", lambda _: None) for w in mask.truth_words}
    return [f for f in pictures if not (f.in_truth_folder or f.truth_words & words)] or pictures


def _with_truth(layout: Layout, images: list[File], others: list[File]) -> dict[File, Source]:
    """Give each image the truth of the first format that has one for it."""
    sources = {image: Source(image.path) for image in images}
    for name, form in reversed(TRUTH_FORMATS.items()):
        candidates = [file for file in others if file.suffix in form.suffixes]
        if form.is_table:
            found = _in_tables(layout, images, candidates)
        else:
            pairs = match(images, candidates, "truth", layout.complain)
            found = {image: (truth.path, "") for image, truth in pairs}
        sources |= {i: Source(i.path, path, name, key) for i, (path, key) in found.items()}
    return _with_label_volumes(layout, sources, others)


def _in_tables(
    layout: Layout, images: list[File], tables: list[File]
) -> dict[File, tuple[str, str]]:
    """Return, for each image that a table lists, the table and its name for the image."""
    by_path = {image.path: image for image in images}
    index, found = NameIndex(by_path), dict[File, tuple[str, str]]()
    for table in tables:
        with layout.noting():
            for key in read_box_table(layout.root / table.path):
                # Names start from the table's own folder, where that tells images apart.
                fits = index.find(key)
                near = [f for f in fits if f.startswith(f"{PurePosixPath(table.path).parent}/")]
                fits = near or fits
                if not fits:
                    layout.unused.append(f"{key} in {table.path}")
                elif len(fits) > 1:
                    layout.complain(
                        f"{table.path} names {key}, which fits {fits[0]} and {fits[1]}. "
                        "Give its folder too."
                    )
                elif earlier := found.get(by_path[fits[0]]):
                    layout.complain(
                        f"{fits[0]} is both {earlier[1]} in {earlier[0]} and {key} in "
                        f"{table.path}. Keep one of them."
                    )
                else:
                    found[by_path[fits[0]]] = (table.path, key)
    return found


def _with_label_volumes(
    layout: Layout, sources: dict[File, Source], others: list[File]
) -> dict[File, Source]:
    """Where names pair no volumes, one of labels is the mask of the one other in its folder."""
    used = {source.truth for source in sources.values()}
    lone = [file for file, source in sources.items() if not source.truth]
    by_folder = defaultdict(list)
    for file in lone + [other for other in others if other.path not in used]:
        if file.suffix in VOLUME_SUFFIXES:
            by_folder[PurePosixPath(file.path).parent].append(file)
    for volumes in by_folder.values():
        with layout.noting():
            masks = [v for v in volumes if len(volumes) > 1 and holds_labels(layout.root / v.path)]
            scans = [volume for volume in volumes if volume in sources and volume not in masks]
            if len(masks) == len(scans) == 1:
                sources.pop(masks[0], None)
                sources[scans[0]] = Source(scans[0].path, masks[0].path, MASKS)
            elif masks and scans:
                layout.complain(
                    f"{masks[0].path} holds labels, but it is unclear of which volume. Keep one "
                    "scan beside it, or name it as its scan with _mask added."
                )
    return sources


def _in_slices(layout: Layout, sources: dict[File, Source]) -> list[Source]:
    """Give images their patients, and cut volumes into slices. A volume is one patient's."""
    labelled = [file for file, source in sources.items() if source.truth] or list(sources)
    patient_of = dict(zip(labelled, patients(labelled), strict=True))
    found = []
    for file, source in sources.items():
        own = replace(source, patient=patient_of.get(file))
        if file.suffix not in VOLUME_SUFFIXES:
            found.append(own)
            continue
        with layout.noting():
            marks = slice_marks(layout.root / own.image)
            if own.truth and (
                suffix_of(own.truth) not in VOLUME_SUFFIXES
                or slice_marks(layout.root / own.truth) != marks
            ):
                raise InputError(
                    f"{layout.root / own.truth} is no volume of {len(marks)} slices, "
                    "as its image is."
                )
            own = replace(own, patient=own.patient or own.image)
            found += [
                replace(own, image=own.image + m, truth=own.truth and own.truth + m) for m in marks
            ]
    return found


def _add_markers(layout: Layout, drawn: list[File], folder: Path | None) -> None:
    # A slice has no ending of its own, and its seeds file is named after all of its name.
    by_file = {describe(s.image + ".png" * ("#" in suffix_of(s.image))): s for s in layout.sources}
    notes = Layout(layout.root)
    paired = dict(match(list(by_file), drawn, "markers", notes.complain))
    layout.marker_problems = notes.problems
    place = folder.resolve() if folder else PurePosixPath()
    layout.sources = [
        replace(source, markers=(place / paired[file].path).as_posix())
        if file in paired
        else source
        for file, source in by_file.items()
    ]
    layout.unused += [file.path for file in drawn if file not in paired.values()]
