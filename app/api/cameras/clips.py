"""A pass's clip, in ranges, so that players can seek."""

import re
from typing import Annotated
from uuid import UUID
from zlib import crc32

from fastapi import APIRouter, Header, Response

from platewatch.app.api.access.roles import VIEWER
from platewatch.app.api.dependencies import StoreDep
from platewatch.app.api.errors import found, refusals
from platewatch.app.passes.records import MediaKind

MP4 = "video/mp4"
_ONE_RANGE = re.compile(r"bytes=(?:([0-9]{1,18})-([0-9]{0,18})|-([0-9]{1,18}))")

router = APIRouter(prefix="/v1", tags=["Passes"], dependencies=[VIEWER])


@router.get(
    "/plates/{id:uuid}/clip.mp4",
    response_class=Response,
    responses={status: {"content": {MP4: {}}} for status in (200, 206)}
    | refusals(404)
    | {416: {"description": "The range lies past the clip's end."}},
)
def get_clip(
    store: StoreDep,
    id: UUID,
    range: Annotated[str, Header(examples=["bytes=0-"])] = "",
    if_range: Annotated[str | None, Header(include_in_schema=False)] = None,
) -> Response:
    """A few seconds around the pass, as the camera encoded them."""
    mp4 = found(store.passes.media(id, MediaKind.CLIP), "clip")
    headers = {"Accept-Ranges": "bytes", "ETag": f'"{crc32(mp4):x}"'}
    wanted = _ONE_RANGE.fullmatch(range)
    if not wanted or if_range not in (None, headers["ETag"]):
        return Response(mp4, headers=headers, media_type=MP4)
    first, last, tail = wanted.groups()
    start = max(0, len(mp4) - int(tail)) if tail else int(first)
    end = min(int(last) + 1, len(mp4)) if last else len(mp4)
    if start >= end:
        return Response(None, 416, {"Content-Range": f"bytes */{len(mp4)}"})
    headers["Content-Range"] = f"bytes {start}-{end - 1}/{len(mp4)}"
    return Response(mp4[start:end], 206, headers, MP4)
