"""The error for a problem that the user can mend."""


class InputError(ValueError):
    """Something is wrong with a file, a folder or a setting. The message says what to do."""
