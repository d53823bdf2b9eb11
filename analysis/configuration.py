"""Reading settings from options, a TOML file and an architecture file."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from analysis.architectures import read_architecture
from analysis.datasets.text import read_text
from analysis.errors import InputError, describe_problem
from analysis.settings import PATH_SETTINGS, BaseSettings
from flimcore.architecture import BlockShape

_PATHS = ("architecture", *PATH_SETTINGS)


def load_settings[Kind: BaseSettings](
    kind: type[Kind],
    config: Path | None,
    options: Mapping[str, Any],
    *,
    spelled_as_options: bool = False,
) -> Kind:
    """Return the defaults, overridden by a TOML file, overridden by ``options`` not None."""
    given = {key: value for key, value in options.items() if value is not None}
    try:
        stored = _completed(tomllib.loads(read_text(config)), config.parent) if config else {}
        settings = kind(**stored | _completed(given, Path()))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{config} is not valid TOML: {error}.") from None
    except ValidationError as error:
        key, reason = describe_problem(error, [*kind.model_fields, *_PATHS, *vars(BlockShape())])
        option = f"--{key.replace('_', '-')}" if spelled_as_options else key
        source = option if key.split(".")[0] in given else f"{config}, setting {key}"
        raise InputError(f"{source}: {reason}") from None
    tables = [settings, *getattr(settings, "datasets", {}).values()]
    if unused := [n for n in kind.unused if any(n in table.model_fields_set for table in tables)]:
        raise InputError(f"The setting {unused[0]} is for FLIM. Leave it out.")
    if settings.idle:
        name = settings.idle[0]
        raise InputError(f"{name} is for the fitted decoder. Ask for that, or leave {name} out.")
    return settings


def _completed(values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Start paths from ``folder``, and put an architecture file's layers in place of its name."""
    done = dict(values)
    for key in _PATHS:
        if isinstance(done.get(key), str | Path):
            done[key] = (folder / Path(done[key]).expanduser()).resolve()
    if isinstance(tables := done.get("datasets"), dict):
        done["datasets"] = {
            n: _completed(t, folder) if isinstance(t, dict) else t for n, t in tables.items()
        }
    if isinstance(done.get("architecture"), Path):
        layers, epsilon = read_architecture(path := done.pop("architecture"))
        count = done.get("layers", len(layers))
        if count not in range(1, len(layers) + 1):
            raise InputError(f"Beside {path}, layers is how many of its {len(layers)} to keep.")
        done = {"epsilon": epsilon} | done | {"layers": layers[:count]}
    return done
