"""The errors that users can cause and mend."""


class PlatewatchError(Exception):
    """Its message is one line that names the cause, fit to show without a traceback."""
