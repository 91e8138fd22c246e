"""What a route can ask for."""

from typing import Annotated

from fastapi import Depends
from fastapi.requests import HTTPConnection

from app.service.service import Service
from app.storage.store import Store


async def _service(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


ServiceDep = Annotated[Service, Depends(_service)]


async def _store(service: ServiceDep) -> Store:
    return service.store


StoreDep = Annotated[Store, Depends(_store)]
