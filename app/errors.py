"""The application's own errors, beside those of the pipeline."""

from platewatch.pipeline.errors import PlatewatchError


class UsageError(PlatewatchError):
    """An option or a setting is wrong, as opposed to an input that could not be read."""
