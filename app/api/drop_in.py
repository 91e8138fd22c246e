"""The APIs of Plate Recognizer and CodeProject.AI, for the clients that speak them."""

from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Form, UploadFile

from platewatch.app.api.dependencies import ServiceDep
from platewatch.app.api.uploads import UploadsDep, recognition_router
from platewatch.app.stills.images import ImageError
from platewatch.app.stills.recognition import with_known_regions
from platewatch.app.stills.shapes import PlateShape

# There is no quota, but clients subtract these to show what is left of one.
USAGE = {"calls": 0, "max_calls": 1_000_000_000}
NO_VEHICLE = {"type": "Unknown", "score": 0, "box": {"xmin": 0, "ymin": 0, "xmax": 0, "ymax": 0}}
router = recognition_router("Drop-in APIs")

MODULE = {"moduleId": "ALPR", "moduleName": "Platewatch", "command": "alpr"}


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


@router.post("/v1/vision/alpr", operation_id="codeproject_vision")
@router.post("/v1/image/alpr", operation_id="codeproject_image")
async def codeproject(
    uploads: UploadsDep,
    upload: UploadFile | None = None,
    image: UploadFile | None = None,
    min_confidence: Annotated[float, Form()] = 0,
) -> dict[str, Any]:
    """Read the picture in `upload` or `image`, and reply as CodeProject.AI does."""
    if (file := upload or image) is None:
        return _failure("send the picture as the field `upload` or `image`")
    try:
        found = (await uploads.recognize(file)).shape()
    except ImageError as error:
        return _failure(str(error))
    plates = [plate for plate in found.plates if plate.confidence >= min_confidence]
    texts = ", ".join(plate.text for plate in plates)
    return MODULE | {
        "success": True,
        "code": 200,
        "message": f"Found Plate: {texts}" if plates else "No plates found",
        "predictions": [_prediction(plate) for plate in plates],
        "processMs": round(found.processing_ms),
        "inferenceMs": round(found.processing_ms),
    }


def _prediction(plate: PlateShape) -> dict[str, Any]:
    return {
        "plate": plate.text,
        "label": f"Plate: {plate.text}",
        "confidence": plate.confidence,
        "x_min": plate.box.x,
        "y_min": plate.box.y,
        "x_max": plate.box.x + plate.box.width,
        "y_max": plate.box.y + plate.box.height,
    }


def _failure(cause: str) -> dict[str, Any]:
    return MODULE | {"success": False, "code": 400, "error": cause, "predictions": []}
