"""What can go wrong with the store. No message holds a password or a plate."""

from platewatch.pipeline.errors import PlatewatchError


class StoreError(PlatewatchError):
    """The database can't do what was asked."""


class StoreUnavailableError(StoreError):
    """The database is out of reach or busy. Trying again later may work."""


class StoreFullError(StoreError):
    """The database has no room to write."""


class StoreDamagedError(StoreError):
    """The database's files are corrupt, or gone."""


class NoSuchNameError(PlatewatchError):
    """Something to be stored refers to a camera, zone or list that is not there."""


class NameTakenError(PlatewatchError):
    """Another list or camera has this name."""


class SearchError(PlatewatchError):
    """A search's filter or cursor makes no sense."""


class NoSuchListError(PlatewatchError):
    """The list to be changed is not there."""
