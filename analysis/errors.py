"""The errors for a user's mistakes."""

from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class InputError(ValueError):
    """A file or setting is wrong. The message names it and says how to mend it."""


class MissingImagesError(InputError):
    """A run's images are not where it last saw them."""


def first_of(problems: list[str], others_are: str) -> InputError:
    """Return the error for the first of some problems, saying where to find any others."""
    more = f" There are {len(problems)} problems in all: {others_are}" * (len(problems) > 1)
    return InputError(problems[0] + more)


def explain(error: InputError | OSError) -> str:
    """Return the one message for a mistake, or for a file that the system refused."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)


def describe_problem(error: ValidationError, known: list[str]) -> tuple[str, str]:
    """Return the key of the first value that was refused, and why, in a user's words."""
    problem = error.errors()[0]
    reason = problem["msg"].removeprefix("Value error, ")
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        near = get_close_matches(str(problem["loc"][-1]), known, 1)
        reason = "no such setting here" + "".join(f"; did you mean {name}?" for name in near)
    elif problem["type"] != "value_error":
        shown = "" if problem["type"] in ("missing", "too_long") else f", not {problem['input']!r}"
        reason = f"{reason[0].lower()}{reason[1:]}{shown}"
    return ".".join(part for part in problem["loc"] if isinstance(part, str)), reason
