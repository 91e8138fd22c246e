"""The APIs of Plate Recognizer and CodeProject.AI, for the clients that speak them."""

from base64 import b64decode
from datetime import UTC, datetime
from io import BytesIO
from typing import Annotated, Any

from fastapi import Form, UploadFile

from platewatch.app.api.dependencies import ServiceDep
from platewatch.app.api.uploads import UploadsDep, recognition_router
from platewatch.app.stills.images import ImageError
from platewatch.app.stills.recognition import with_known_regions
from platewatch.app.stills.shapes import PlateShape
from platewatch.pipeline.vehicle import Color, Vehicle, VehicleType

# There is no quota, but clients subtract these to show what is left of one.
USAGE = {"calls": 0, "max_calls": 1_000_000_000}
VEHICLE_TYPES: dict[VehicleType | None, str] = {
    VehicleType.CAR: "Sedan",
    VehicleType.VAN: "Van",
    VehicleType.PICKUP: "Pickup Truck",
    VehicleType.TRUCK: "Big Truck",
    VehicleType.BUS: "Bus",
    VehicleType.MOTORCYCLE: "Motorcycle",
}
COLORS: dict[Color | None, str] = {Color.GREY: "silver"}
BASE64_LIMITS: Any = {"max_files": 2, "max_fields": 64, "max_part_size": 8 * 2**20}
NO_BOX = {"xmin": 0, "ymin": 0, "xmax": 0, "ymax": 0}
MODULE = {"moduleId": "ALPR", "moduleName": "Platewatch", "command": "alpr"}

router = recognition_router("Drop-in APIs")


@router.post("/v1/plate-reader/", form_limits=BASE64_LIMITS)
@router.post("/v1/plate-reader", form_limits=BASE64_LIMITS, include_in_schema=False)
async def plate_recognizer(
    upload: Annotated[UploadFile | str, Form(description="A file, or a picture in base64.")],
    uploads: UploadsDep,
    service: ServiceDep,
    regions: Annotated[list[str] | None, Form(description="Such as `gb` or `us-ca`.")] = None,
    camera_id: Annotated[str | None, Form()] = None,
    timestamp: Annotated[str | None, Form()] = None,
    mmc: Annotated[str, Form(description="`true` adds colour and orientation.")] = "",
) -> dict[str, Any]:
    """Read one picture, and reply as Plate Recognizer does. Nothing is stored."""
    recognizer = with_known_regions(service.recognizer, regions or [], service.settings.formats)
    file = _from_base64(upload) if isinstance(upload, str) else upload
    found = (await uploads.recognize(file, recognizer, vehicle=True)).shape()
    return {
        "processing_time": found.processing_ms,
        "results": [_result(plate, mmc.lower() in ("true", "1")) for plate in found.plates],
        "filename": found.source,
        "version": 1,
        "camera_id": camera_id,
        "timestamp": timestamp or datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        "usage": USAGE,
    }


@router.get("/v1/statistics/")
@router.get("/v1/statistics", include_in_schema=False)
async def plate_recognizer_usage() -> dict[str, Any]:
    """What Plate Recognizer says of a quota. There is none here."""
    now = datetime.now(UTC)
    resets_on = datetime(now.year + now.month // 12, now.month % 12 + 1, 1, tzinfo=UTC)
    usage = {"calls": USAGE["calls"], "month": now.month, "year": now.year, "resets_on": resets_on}
    return {"total_calls": USAGE["max_calls"], "usage": usage}


def _from_base64(text: str) -> UploadFile:
    """It may be a `data:` URL, and a form may have turned its + into spaces."""
    encoded = text.rpartition(",")[2].strip("\r\n").replace(" ", "+")
    try:
        return UploadFile(BytesIO(b64decode(encoded + "==", altchars=b"-_")), filename="upload")
    except ValueError:
        raise ImageError("upload: neither a file nor a picture in base64") from None


def _result(plate: PlateShape, with_looks: bool) -> dict[str, Any]:
    x, y, vehicle = plate.box.x, plate.box.y, plate.vehicle or Vehicle()
    kind = VEHICLE_TYPES.get(vehicle.type, "Unknown")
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
        "vehicle": {"type": kind, "score": int(bool(vehicle.type)), "box": NO_BOX},
    } | (_looks(vehicle) if with_looks else {})


def _looks(vehicle: Vehicle) -> dict[str, Any]:
    """A part is given only when it is sure, so its score is 1 or 0."""
    color = COLORS.get(vehicle.color, vehicle.color or "unknown")
    orientation = (vehicle.view or "unknown").title()
    return {
        "color": [{"color": color, "score": int(bool(vehicle.color))}],
        "orientation": [{"orientation": orientation, "score": int(bool(vehicle.view))}],
        "model_make": [{"make": "Unknown", "model": "Unknown", "score": 0}],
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
