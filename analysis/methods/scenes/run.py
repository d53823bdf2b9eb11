"""A retrieval experiment's run: its album, templates, rankings and models."""

from functools import cached_property, lru_cache
from pathlib import Path

import pandas as pd

from analysis.errors import InputError
from analysis.experiments import Experiment
from analysis.files import Stamp, read_csv, stamp
from analysis.methods.scenes.album import Album
from analysis.methods.scenes.hypotheses import CELLS
from analysis.methods.scenes.model import ConceptModel, ConceptRecipe
from analysis.methods.scenes.retrieval import Examples, learn
from analysis.methods.scenes.settings import SceneSettings
from analysis.methods.scenes.templates import Template, read_template, template_files
from analysis.models.detector import load_model
from flimcore.encoder import Encoder
from flimcore.preprocessing import Preprocessing

RETRIEVAL, ALBUM, TEMPLATES = "retrieval.csv", "album.parquet", "templates"


class ScenesRun(Experiment[SceneSettings]):
    """It holds small copies of its images, so it needs no data folder."""

    @property
    def album(self) -> Album:
        """The images."""
        return _album(stamp(self.folder / ALBUM))

    @cached_property
    def templates(self) -> dict[str, Template]:
        """The written templates, by their names as methods."""
        files = template_files(self.folder / TEMPLATES)
        return {f"template-{path.stem}": read_template(path) for path in files}

    @cached_property
    def retrieval(self) -> pd.DataFrame:
        """A row for each seed, concept, method and scheme."""
        return read_csv(self.folder / RETRIEVAL)

    @cached_property
    def rankings(self) -> pd.DataFrame:
        """Those rows with their ``positives``, ``negatives``, and the test images' ``scores``."""
        seeds, concepts = range(self.settings.seeds), self.settings.concepts
        parts = (pd.read_parquet(self.ranking_path(c, seed)) for seed in seeds for c in concepts)
        return pd.concat(parts, ignore_index=True)

    def ranking_path(self, concept: str, seed: int) -> Path:
        """Where the rankings of one concept and seed are kept."""
        return self.folder / "rankings" / f"{self._known(concept)}-{seed}.parquet"

    def model_path(self, concept: str) -> Path:
        """Where a concept's model is kept."""
        return self.folder / "models" / f"{self._known(concept)}.flim"

    def model(self, concept: str, examples: Examples | None = None) -> ConceptModel:
        """Return a concept's stored model, or one of other examples."""
        stored = load_model(self.model_path(concept))
        assert isinstance(stored, ConceptModel)
        if examples is None:
            return stored
        return concept_model(self.album, stored.encoder, stored.preprocessing, concept, examples)

    def _known(self, concept: str) -> str:
        if concept not in self.settings.concepts:
            has = ", ".join(self.settings.concepts)
            raise InputError(f"This run has no concept {concept!r}. It has {has}.")
        return concept


def concept_model(
    album: Album, encoder: Encoder, rule: Preprocessing, name: str, examples: Examples
) -> ConceptModel:
    """Learn a concept among an album's FLIM cells, given the encoder and rule that made them."""
    concept, names = learn(album, CELLS, examples), tuple(album.names[n] for n in examples.rows)
    recipe = ConceptRecipe(concept=name, preprocessing=rule, training_images=names)
    return ConceptModel(encoder, concept.points_, concept.scales_, recipe)


@lru_cache(2)
def _album(file: Stamp) -> Album:
    return Album(pd.read_parquet(file.path))
