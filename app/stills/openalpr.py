"""What OpenALPR's `alpr -j` prints. Its confidences run from 0 to 100."""

import time
from typing import Any

from platewatch.app.stills.recognition import Recognition
from platewatch.app.stills.shapes import plate_shape
from platewatch.pipeline.formats.decoder import MAX_CANDIDATES
from platewatch.pipeline.plate import Candidate, Plate


def openalpr_json(found: Recognition) -> dict[str, Any]:
    return {
        "version": 2,
        "data_type": "alpr_results",
        "epoch_time": round(1000 * time.time()),
        "img_width": found.width,
        "img_height": found.height,
        "processing_time_ms": round(found.processing_ms, 2),
        "regions_of_interest": [{"x": 0, "y": 0, "width": found.width, "height": found.height}],
        "results": [_result(found, plate, index) for index, plate in enumerate(found.plates)],
    }


def _result(found: Recognition, plate: Plate, index: int) -> dict[str, Any]:
    return _candidate(plate.candidates[0]) | {
        "plate_index": index,
        "region": plate.region or "",
        "region_confidence": round(100 * plate.confidence) if plate.region else 0,
        "processing_time_ms": round(found.processing_ms / len(found.plates), 2),
        "requested_topn": MAX_CANDIDATES,
        "coordinates": [{"x": x, "y": y} for x, y in plate_shape(plate).corners],
        "candidates": [_candidate(candidate) for candidate in plate.candidates],
    }


def _candidate(candidate: Candidate) -> dict[str, Any]:
    return {
        "plate": candidate.text,
        "confidence": round(100 * candidate.confidence, 2),
        "matches_template": int(candidate.region is not None),
    }
