"""The error for a user's mistake."""


class InputError(ValueError):
    """A file or setting is wrong. The message names it and says how to mend it."""
