"""A bound on the costly requests of one kind that are under way at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from fastapi import HTTPException


@dataclass(slots=True)
class Admission:
    """For the event loop alone."""

    places: int
    crowd: str
    """Ends the refusal, as in `64 pictures are waiting already`."""
    taken: int = 0
    refused: int = 0

    @contextmanager
    def admitted(self) -> Iterator[None]:
        if self.taken >= self.places:
            self.refused += 1
            raise HTTPException(429, f"{self.places} {self.crowd}", headers={"Retry-After": "1"})
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1
