"""What the OpenAPI spec says beyond the routes' own words: who may call each, and the events."""

from typing import Any

from fastapi import FastAPI
from fastapi.routing import APIRoute, iter_route_contexts
from pydantic.json_schema import models_json_schema

from platewatch.app.api.access.roles import declared_access
from platewatch.app.passes.shapes import EventShape, GapShape

DESCRIPTION = """\
Licence plates from cameras. A **pass** is one vehicle's time in one camera's view.

Live events come by websocket, at `/v1/plates/live`: `{"seq": 41, "type": "seen", "plate": PASS}` \
as soon as the text is sure, and `left` with the final read. Each message is a `LiveMessage`: an \
`EventShape` or a `GapShape`. `?after=SEQ` first replays what was missed, each marked \
`"replayed": true`. The filters are `type` and those of `GET /v1/plates`.

Unless the service is open on loopback, send an API key or a token as `Authorization: Bearer KEY`.
"""
FIRST_TAGS = ("Passes", "Recognition", "Lists", "Cameras")
_SCHEMAS = "#/components/schemas/"
_WHO_MAY = {
    "anyone": "Anyone may call this.",
    "recognition": "Any role may call this, and so may the `recognition_addresses`.",
    "viewer": "Any role may call this.",
    "operator": "Operators and admins may call this.",
    "admin": "Only admins may call this.",
}


class DescribedApi(FastAPI):
    def openapi(self) -> dict[str, Any]:
        spec = super().openapi()
        if "webhooks" not in spec:
            self._describe_access(spec)
            _describe_events(spec)
        return spec

    def _describe_access(self, spec: dict[str, Any]) -> None:
        for route in iter_route_contexts(self.routes):
            if not (isinstance(route.original_route, APIRoute) and route.include_in_schema):
                continue
            access = str(declared_access(route.dependencies))
            for method in route.methods or ():
                _describe_operation(spec["paths"][route.path_format][method.lower()], access)


def _describe_operation(operation: dict[str, Any], access: str) -> None:
    operation["x-access"] = access
    for kind, content in operation["responses"].get("200", {}).get("content", {}).items():
        is_binary = not kind.startswith("text/")
        content.setdefault(
            "schema", {"type": "string"} | ({"format": "binary"} if is_binary else {})
        )
    if description := operation.get("description"):
        operation["description"] = f"{description}\n\n{_WHO_MAY[access]}"
    if access != "anyone":
        operation["security"] = [{"token": []}]
        refused = {"401": "Not signed in", "403": "Not allowed"}
        for status, cause in refused.items():
            operation["responses"].setdefault(status, {"description": cause} | _json("Refusal"))


def _describe_events(spec: dict[str, Any]) -> None:
    """OpenAPI has no websockets, but generators make a type for each schema."""
    references, defined = models_json_schema(
        [(EventShape, "serialization"), (GapShape, "serialization")],
        ref_template=_SCHEMAS + "{model}",
    )
    message = {"title": "LiveMessage", "oneOf": list(references.values())}
    schemas = defined["$defs"] | spec["components"]["schemas"] | {"LiveMessage": message}
    spec["components"]["schemas"] = dict(sorted(schemas.items()))
    delivery = {
        "operationId": "receive_event",
        "summary": "An event",
        "description": "What the service posts to each webhook of its settings.",
        "requestBody": {"required": True} | _json("EventShape"),
        "responses": {"2XX": {"description": "Delivered."}},
    }
    spec["webhooks"] = {"event": {"post": delivery}}


def _json(schema: str) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": {"$ref": _SCHEMAS + schema}}}}
