"""Puts the routers, the guard and the dashboard together into one application."""

from functools import partial
from importlib.metadata import version

from fastapi import Depends, FastAPI
from prometheus_client import CollectorRegistry, ProcessCollector

from app.api.access import readers_read_and_admins_write
from app.api.admission import Admission
from app.api.body_limit import MAX_BODY_BYTES, NamedBodyLimit
from app.api.errors import add_error_handlers, refusals
from app.api.guard import Guard
from app.api.live.hub import Hub
from app.api.metrics import ServiceCollector
from app.api.routers import GUARDED, SELF_GUARDED
from app.api.tokens import Tokens
from app.api.uploads import Uploads
from app.dashboard.routes import mount
from app.service.service import Service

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
    access = Depends(readers_read_and_admins_write)
    include = partial(app.include_router, max_body_size=MAX_BODY_BYTES)
    for router in GUARDED:
        include(router, dependencies=[access], responses=refusals(401, 403, 422))
    for router in SELF_GUARDED:
        include(router)
    mount(app)
