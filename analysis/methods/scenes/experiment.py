"""The retrieval experiment: from a folder for each class to a run."""

from functools import partial
from itertools import product
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from analysis.datasets.text import read_text
from analysis.errors import InputError
from analysis.files import atomic, digest, write_csv
from analysis.manifest import ExperimentRecord
from analysis.methods.scenes.album import Album, Reading, read_album
from analysis.methods.scenes.retrieval import first_examples, trial
from analysis.methods.scenes.run import ALBUM, RETRIEVAL, TEMPLATES, ScenesRun, concept_model
from analysis.methods.scenes.settings import SceneSettings
from analysis.methods.scenes.templates import WRITTEN, read_template, template_files
from analysis.tasks import Task, Workers
from analysis.words import some

_SECONDS_PER_IMAGE = 0.003
_EXAMPLES_OF_A_MODEL = 50


def run_scenes(root: Path, out: Path, settings: SceneSettings, workers: Workers) -> ScenesRun:
    """Retrieve each concept by each method, keeping what an earlier try in ``out`` finished."""
    texts = _templates(settings.templates)
    reading = read_album(root, settings, workers)
    concepts = _concepts(root, reading.album, settings)
    resolved = settings.model_copy(update={"concepts": concepts})
    plan = ExperimentRecord.of(root, resolved, "images", digest(reading.digest, texts))
    with ScenesRun.writing(out, plan) as run:
        for name, text in texts.items():
            with atomic(out / TEMPLATES / f"{name}.txt") as file:
                file.write(text.encode())
        Task(out / ALBUM, reading.album.write)()
        models = [Task(run.model_path(c), partial(_model, reading, c)) for c in concepts]
        workers.map("Fitting models", Task.__call__, models)
        seconds = _SECONDS_PER_IMAGE * len(reading.album)
        tasks = [
            Task(run.ranking_path(concept, seed), partial(_rank, run, concept, seed), seconds)
            for seed, concept in product(range(settings.seeds), concepts)
        ]
        workers.run("Retrieving", tasks)
        write_csv(run.rankings.drop(columns=["positives", "negatives", "scores"]), out / RETRIEVAL)
    return run


def _templates(own: Path | None) -> dict[str, str]:
    """Return the templates' texts by name, once all prove sound. A user's own replace ours."""
    files = template_files(WRITTEN) + (template_files(own) if own else [])
    return {path.stem: read_text(path) for path in files if read_template(path)}


def _concepts(root: Path, album: Album, settings: SceneSettings) -> tuple[str, ...]:
    classes = album.table["concept"].unique().tolist()
    for concept in settings.concepts or classes:
        if concept not in classes:
            raise InputError(f"{root} has no class {concept!r}. It has {some(classes, 20)}.")
        shows = album.shows(concept)
        for kind, which in ((shows, "of"), (~shows, "outside")):
            pool, test = (kind & album.pool).sum(), (kind & ~album.pool).sum()
            if pool <= settings.examples or not test:
                raise InputError(
                    f"{root} has too few images {which} {concept}: {pool} for the pool, which "
                    f"needs {settings.examples + 1}, and {test} to test. Near-duplicates stay "
                    "together. Add images, ask for fewer --examples, or name other --concepts."
                )
    return tuple(dict.fromkeys(settings.concepts or classes))


def _model(reading: Reading, concept: str, file: BinaryIO) -> None:
    examples = first_examples(reading.album, concept, _EXAMPLES_OF_A_MODEL, 0)
    model = concept_model(reading.album, reading.encoder, reading.preprocessing, concept, examples)
    file.write(model.to_bytes())


def _rank(run: ScenesRun, concept: str, seed: int, file: BinaryIO) -> None:
    rows = trial(run.album, run.templates, run.settings, concept, seed)
    pd.DataFrame(rows).to_parquet(file, index=False)
