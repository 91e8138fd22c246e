"""Plates in an uploaded picture."""

from fastapi import UploadFile

from app.api.uploads import UploadsDep, recognition_router
from app.shapes import RecognitionShape

router = recognition_router("Recognition")


@router.post("/v1/recognize")
async def recognize(image: UploadFile, uploads: UploadsDep) -> RecognitionShape:
    """Read the plates in one picture. Nothing is stored."""
    return (await uploads.recognize(image)).shape()
