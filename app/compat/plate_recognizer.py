"""Plate Recognizer's Snapshot API. Its plates are lower case."""

from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Form, UploadFile

from app.api.dependencies import ServiceDep
from app.api.uploads import UploadsDep, recognition_router
from app.recognition import with_known_regions
from app.shapes import PlateShape

router = recognition_router("Drop-in APIs")

# There is no quota, but clients subtract these to show what is left of one.
USAGE = {"calls": 0, "max_calls": 1_000_000_000}
NO_VEHICLE = {"type": "Unknown", "score": 0, "box": {"xmin": 0, "ymin": 0, "xmax": 0, "ymax": 0}}


@router.post("/v1/plate-reader/")
@router.post("/v1/plate-reader", include_in_schema=False)
async def plate_recognizer(
    upload: UploadFile,
    uploads: UploadsDep,
    service: ServiceDep,
    regions: Annotated[list[str] | None, Form(description="Such as `gb` or `us-ca`.")] = None,
    camera_id: Annotated[str | None, Form()] = None,
    timestamp: Annotated[str | None, Form()] = None,
) -> dict[str, Any]:
    """Read one picture, and reply as Plate Recognizer does. Nothing is stored."""
    recognizer = with_known_regions(service.recognizer, regions or [], service.settings.formats)
    found = (await uploads.recognize(upload, recognizer)).shape()
    return {
        "processing_time": found.processing_ms,
        "results": [_result(plate) for plate in found.plates],
        "filename": found.source,
        "version": 1,
        "camera_id": camera_id,
        "timestamp": timestamp or datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        "usage": USAGE,
    }


def _result(plate: PlateShape) -> dict[str, Any]:
    x, y = plate.box.x, plate.box.y
    return {
        "plate": plate.text.lower(),
        "score": plate.confidence,
        # The chance that some text is right is the chance that this is a plate at all.
        "dscore": min(1, round(sum(candidate.confidence for candidate in plate.candidates), 4)),
        "box": {"xmin": x, "ymin": y, "xmax": x + plate.box.width, "ymax": y + plate.box.height},
        "region": {
            "code": plate.region or "unknown",
            "score": plate.confidence if plate.region else 0,
        },
        "candidates": [{"plate": c.text.lower(), "score": c.confidence} for c in plate.candidates],
        "vehicle": NO_VEHICLE,
    }
