"""What a route can ask for, and a bound on the costly requests that are under way at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException
from fastapi.requests import HTTPConnection

from platewatch.app.service.service import Service
from platewatch.app.storage.store import Store


async def _service(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


ServiceDep = Annotated[Service, Depends(_service)]


async def _store(service: ServiceDep) -> Store:
    return service.store


StoreDep = Annotated[Store, Depends(_store)]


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
