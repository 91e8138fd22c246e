"""Puts the routers, the guard and the dashboard together into one application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from importlib import import_module
from importlib.metadata import version
from pkgutil import walk_packages

from fastapi import APIRouter, FastAPI
from prometheus_client import CollectorRegistry, ProcessCollector

from platewatch.app import api
from platewatch.app.api.access.audit import AuditWriter
from platewatch.app.api.access.callers import Callers, Tokens
from platewatch.app.api.access.guard import MAX_BODY_BYTES, Guard, NamedBodyLimit
from platewatch.app.api.access.roles import check_access_is_declared
from platewatch.app.api.access.session import Passwords
from platewatch.app.api.dependencies import Admission
from platewatch.app.api.errors import add_error_handlers, refusals
from platewatch.app.api.passes.hub import Hub
from platewatch.app.api.spec import DESCRIPTION, FIRST_TAGS, DescribedApi
from platewatch.app.api.system.metrics import ServiceCollector
from platewatch.app.api.uploads import Uploads
from platewatch.app.dashboard.routes import mount
from platewatch.app.service.service import Service

MAX_CHECKS_AT_ONCE = 4


def create_app(service: Service, tokens: Tokens) -> FastAPI:
    hub, uploads = Hub(service.store), Uploads(service)
    callers = Callers(service.store, tokens)
    audit = AuditWriter(service.store, timedelta(days=service.settings.audit_days))

    @asynccontextmanager
    async def running(_: FastAPI) -> AsyncIterator[None]:
        async with callers.refreshing.running(), audit.writing.running(), hub.running():
            yield

    app = DescribedApi(
        title="Platewatch",
        version=version("platewatch"),
        description=DESCRIPTION,
        openapi_tags=[{"name": name} for name in FIRST_TAGS],
        docs_url=None,  # FastAPI's pages load scripts from the internet; the dashboard has its own
        redoc_url=None,
        lifespan=running,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service, app.state.audit = service, audit
    app.state.callers, app.state.passwords = callers, Passwords()
    app.state.hub, app.state.uploads = hub, uploads
    app.state.checks = Admission(MAX_CHECKS_AT_ONCE, "cameras are being checked already")
    app.state.metrics = CollectorRegistry()
    app.state.metrics.register(ServiceCollector(service, hub, uploads))
    ProcessCollector(registry=app.state.metrics)
    app.add_middleware(NamedBodyLimit)
    app.add_middleware(Guard, callers, service.settings.allowed_hosts)
    add_error_handlers(app)
    _add_routes(app)
    return app


def _add_routes(app: FastAPI) -> None:
    for router in _routers():
        check_access_is_declared(router)
        app.include_router(router, max_body_size=MAX_BODY_BYTES, responses=refusals(422))
    mount(app)


def _routers() -> list[APIRouter]:
    """The `router` of each module of this package."""
    modules = (
        import_module(found.name) for found in walk_packages(api.__path__, f"{api.__name__}.")
    )
    return list({id(m.router): m.router for m in modules if hasattr(m, "router")}.values())
