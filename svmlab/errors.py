"""Failures that the command line reports as one message, with no traceback."""


class InputError(ValueError):
    """A wrong call, config or file. The message names the cause and the mend. Exit status 2."""


class DataUnavailableError(RuntimeError):
    """A public data set cannot be had. The message says how to supply it. Exit status 1."""
