"""Puts the routers, the guard and the dashboard together into one application."""

from functools import partial
from importlib import import_module
from importlib.metadata import version
from pkgutil import walk_packages

from fastapi import APIRouter, Depends, FastAPI
from prometheus_client import CollectorRegistry, ProcessCollector

from platewatch.app import api
from platewatch.app.api import drop_in, uploads
from platewatch.app.api.access import session
from platewatch.app.api.access.guard import MAX_BODY_BYTES, Guard, NamedBodyLimit
from platewatch.app.api.access.roles import Tokens, unless_declared
from platewatch.app.api.dependencies import Admission
from platewatch.app.api.errors import add_error_handlers, refusals
from platewatch.app.api.passes.hub import Hub
from platewatch.app.api.system import health
from platewatch.app.api.system.metrics import ServiceCollector
from platewatch.app.api.uploads import Uploads
from platewatch.app.dashboard.routes import mount
from platewatch.app.service.service import Service

SELF_GUARDED = (uploads.router, drop_in.router, session.router, health.router)
MAX_CHECKS_AT_ONCE = 4
DESCRIPTION = """\
Licence plates from cameras. A **pass** is one vehicle's time in one camera's view.

Live events come by websocket, at `/v1/plates/live`: `{"seq": 41, "type": "seen", "plate": PASS}` \
as soon as the text is sure, and `left` with the final read. `?after=SEQ` first replays what was \
missed, each marked `"replayed": true`. The filters are `camera`, `type` and `list`.

Where a token is set, send it as `Authorization: Bearer TOKEN`.
"""


def create_app(service: Service, tokens: Tokens) -> FastAPI:
    hub, uploads = Hub(service.store), Uploads(service)
    app = FastAPI(
        title="Platewatch",
        version=version("platewatch"),
        description=DESCRIPTION,
        docs_url=None,  # FastAPI's pages load scripts from the internet; the dashboard has its own
        redoc_url=None,
        lifespan=lambda _: hub.running(),
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service, app.state.tokens = service, tokens
    app.state.hub, app.state.uploads = hub, uploads
    app.state.checks = Admission(MAX_CHECKS_AT_ONCE, "cameras are being checked already")
    app.state.metrics = CollectorRegistry()
    app.state.metrics.register(ServiceCollector(service, hub, uploads))
    ProcessCollector(registry=app.state.metrics)
    app.add_middleware(NamedBodyLimit)
    app.add_middleware(Guard, tokens, service.settings.allowed_hosts)
    add_error_handlers(app)
    _add_routes(app)
    return app


def _add_routes(app: FastAPI) -> None:
    include = partial(app.include_router, max_body_size=MAX_BODY_BYTES)
    for router in _routers():
        if any(router is other for other in SELF_GUARDED):
            include(router)
        else:
            include(
                router, dependencies=[Depends(unless_declared)], responses=refusals(401, 403, 422)
            )
    mount(app)


def _routers() -> list[APIRouter]:
    """The `router` of each module of this package."""
    modules = (
        import_module(found.name) for found in walk_packages(api.__path__, f"{api.__name__}.")
    )
    return list({id(m.router): m.router for m in modules if hasattr(m, "router")}.values())
