"""Serves the pages, under a policy that lets them load nothing from elsewhere."""

import mimetypes
from functools import partial
from pathlib import Path

from fastapi import FastAPI
from starlette.requests import Request
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

_FOLDER = Path(__file__).with_name("static")
_SWAGGER_UI = ("fastapi_swagger", "resources")
_PAGES = {"/": "index.html", "/docs": "docs.html"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data: blob:",
    "media-src 'self' blob:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'self'",
)
# The browser then refuses to parse any string as markup, so users' text stays text.
_NO_MARKUP = "require-trusted-types-for 'script'"


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # Swagger UI renders the spec's Markdown.
        policy = _POLICY if path == _PAGES["/docs"] else (*_POLICY, _NO_MARKUP)
        response.headers["Content-Security-Policy"] = "; ".join(policy)
        response.headers["Cache-Control"] = "no-cache"
        return response


def mount(app: FastAPI) -> None:
    # Windows' registry may call scripts plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    files = _Files(directory=_FOLDER, packages=[_SWAGGER_UI])

    async def page(name: str, request: Request) -> Response:
        return await files.get_response(name, request.scope)

    for path, name in _PAGES.items():
        app.add_route(path, partial(page, name), include_in_schema=False)
    app.mount("/assets", files)
