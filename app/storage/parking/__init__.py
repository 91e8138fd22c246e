"""Sites and visits in the database."""

from platewatch.app.storage.parking.sites import Sites

__all__ = ["Sites"]
