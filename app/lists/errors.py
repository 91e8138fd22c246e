"""What can be wrong with an entry, or a file of them."""

from platewatch.pipeline.errors import PlatewatchError


class ListError(PlatewatchError):
    """An entry, or a file of them, that cannot be taken as it is."""


class DateOrderError(ListError):
    """A date could have the day or the month first."""


class ListChangedError(PlatewatchError):
    """The list is no longer as it was when a change to it was worked out."""


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "…")
