"""CodeProject.AI's ALPR routes. Its clients expect a failure in the body of a 200."""

from typing import Annotated, Any

from fastapi import Form, UploadFile

from app.api.uploads import UploadsDep, recognition_router
from app.images import ImageError
from app.shapes import PlateShape

router = recognition_router("Drop-in APIs")

MODULE = {"moduleId": "ALPR", "moduleName": "Platewatch", "command": "alpr"}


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
