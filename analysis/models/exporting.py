"""Handing a run or a model to other tools: as a model, as ONNX, or as the FLIM lab's files."""

from pathlib import Path
from typing import Any

from analysis.architectures import architecture_text
from analysis.datasets.seeds import seeds_names, seeds_text
from analysis.errors import InputError
from analysis.files import check_new, write_new
from analysis.models.detector import Detector, load_model, model_of
from analysis.models.model import Model
from analysis.run import Run, open_run
from analysis.variants import BALANCED


def export(
    source: Path, out: Path, *, to: str | None = None, force: bool = False, **choices: Any
) -> str:
    """Write a model or one of a run's encoders ``to`` a model, onnx or lab; say what was written.

    By default, the ending ``.onnx`` picks ONNX, and any other a model.
    """
    to = to or ("onnx" if out.suffix.lower() == ".onnx" else "model")
    if to not in ("model", "onnx", "lab"):
        raise InputError(f"to must be model, onnx or lab, not {to!r}.")
    given = {name: value for name, value in choices.items() if value is not None}
    run = open_run(source) if source.is_dir() else None
    if given and not run:
        raise InputError(f"--{next(iter(given))} picks within a run, and {source} is a model.")
    if run and to == "lab":
        files = _lab_files(run, given.get("dataset"), given.get("variant"), given.get("seed", 0))
        contents = {out / name: text.encode() for name, text in files.items()}
        about = "the architecture, markers and split"
    else:
        model = model_of(run, **given) if run else load_model(source)
        contents, about = _model_files(model, out, to), model.describe()
    for path, content in contents.items():
        check_new(path, content, force=force)
    for path, content in contents.items():
        write_new(path, content, force=True)
    return about


def _model_files(model: Detector, out: Path, to: str) -> dict[Path, bytes]:
    if to == "model":
        return {out: model.to_bytes()}
    if not isinstance(model, Model):
        raise InputError(f"Only FLIM encoders go to {to}. Export this with --to model.")
    if to == "onnx":
        return {out: model.to_onnx()}
    shapes = [block.shape for block in model.encoder.blocks]
    return {out / "arch.json": architecture_text(shapes, model.recipe.epsilon).encode()}


def _lab_files(run: Run, dataset: str | None, variant: str | None, seed: int) -> dict[str, str]:
    """Return the lab's files by name. The markers are a variant's scribbles, or else the disks."""
    source, settings = run.manifest.one_dataset(dataset), run.manifest.flim
    split = run.manifest.trial(source.name, seed).split
    ratio = BALANCED
    if variant:
        run.encoder(source.name, variant, seed)
        ratio = settings.variant(variant).ratio or BALANCED
        if settings.weighted_to(settings.variant(variant)) not in (None, BALANCED):
            raise InputError(
                f"{variant} weighs its markers, and seeds files hold no weights. "
                "Leave --variant out."
            )
    files = {"arch.json": architecture_text(settings.layers, settings.epsilon)}
    for name, images in (("train.txt", split.training), ("test.txt", split.scored)):
        files[name] = "".join(f"{image}\n" for image in images)
    names = seeds_names(list(source.entries))
    for image, markers in run.markers(source.name, ratio, seed).items():
        entry = source.entry(image)
        files[f"markers/{names[image]}"] = seeds_text(markers.as_map((entry.height, entry.width)))
    return files
