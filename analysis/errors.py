"""The errors for a user's mistakes."""


class InputError(ValueError):
    """A file or setting is wrong. The message names it and says how to mend it."""


class MissingImagesError(InputError):
    """A run's images are not where it last saw them."""


def explain(error: InputError | OSError) -> str:
    """Return the one message for a mistake, or for a file that the system refused."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)
