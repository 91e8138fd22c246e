"""Plates in uploaded pictures, within limits that protect memory and the cameras."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response, UploadFile
from fastapi.routing import APIRoute
from starlette.formparsers import MultiPartParser

from platewatch.app.api.access.roles import RECOGNITION, require_recognition_access
from platewatch.app.api.dependencies import Admission
from platewatch.app.api.errors import refusals
from platewatch.app.service.service import Service
from platewatch.app.stills.images import decode_image
from platewatch.app.stills.recognition import Recognition, find_plates, recognize_timed
from platewatch.app.stills.shapes import RecognitionShape
from platewatch.pipeline.geometry import Image
from platewatch.pipeline.plate import Plate
from platewatch.pipeline.recognizer import Recognizer

MAX_UPLOADS = 64
MAX_UPLOAD_BYTES = 32 * 2**20
UPLOAD_TIMEOUT_S = 120
IN_MEMORY_BYTES = 4 * 2**20
"""A larger upload waits in a temporary file, which costs a few milliseconds."""


class Uploads:
    def __init__(self, service: Service) -> None:
        MultiPartParser.spool_max_size = IN_MEMORY_BYTES
        self._service = service
        self.admission = Admission(MAX_UPLOADS, "pictures are waiting already")
        self.recognised = 0
        self.work_s = 0.0

    async def recognize(
        self, file: UploadFile, recognizer: Recognizer | None = None, *, vehicle: bool = False
    ) -> Recognition:
        find = partial(find_plates, recognizer or self._service.recognizer, vehicle=vehicle)
        job = partial(_decode_and_recognize, file, find)
        found, work_s = await asyncio.wrap_future(self._service.pool.submit(job))
        self.recognised += 1
        self.work_s += work_s
        return found


def _decode_and_recognize(
    file: UploadFile, find: Callable[[Image], list[Plate]]
) -> tuple[Recognition, float]:
    name, data, start_s = file.filename or "image", file.file.read(), time.perf_counter()
    found = recognize_timed(find, decode_image(data, name), name)
    return found, time.perf_counter() - start_s


async def _uploads(request: Request) -> Uploads:
    uploads: Uploads = request.app.state.uploads
    return uploads


UploadsDep = Annotated[Uploads, Depends(_uploads)]


class _UploadRoute(APIRoute):
    """FastAPI reads a form before it runs dependencies, so these checks can't be one."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def checked(request: Request) -> Response:
            require_recognition_access(request)
            try:
                with (await _uploads(request)).admission.admitted():
                    async with asyncio.timeout(UPLOAD_TIMEOUT_S):
                        return await handle(request)
            except TimeoutError:
                raise HTTPException(408, f"took more than {UPLOAD_TIMEOUT_S} seconds") from None

        return checked


def recognition_router(tag: str) -> APIRouter:
    """A router whose routes take one picture, with the access rules and limits of uploads."""
    return APIRouter(
        tags=[tag],
        dependencies=[RECOGNITION],
        route_class=_UploadRoute,
        max_body_size=MAX_UPLOAD_BYTES,
        form_limits={"max_files": 2, "max_fields": 64, "max_part_size": 16 * 2**10},
        responses=refusals(400, 401, 413, 422, 429),
    )


router = recognition_router("Recognition")


@router.post("/v1/recognize")
async def recognize(
    image: UploadFile,
    uploads: UploadsDep,
    vehicle: Annotated[
        bool, Query(description="Add each vehicle's colour, type and view.")
    ] = False,
) -> RecognitionShape:
    """Read the plates in one picture. Nothing is stored."""
    return (await uploads.recognize(image, vehicle=vehicle)).shape()
