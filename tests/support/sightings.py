"""What the pages show besides a plain pass: a described vehicle, and a plate that makes no pass."""

from dataclasses import replace

import cv2

from platewatch.app.settings.camera_source import Drawn
from platewatch.app.settings.cameras import CameraConfig
from platewatch.models.training.traffic import Scene, parked
from platewatch.pipeline.plate import Candidate
from platewatch.pipeline.vehicle import Color, Vehicle, VehicleType, VehicleView
from tests.support.passes import left, seen
from tests.support.server import grey_pictures
from tests.support.waiting import free_port, wait_until


def record_vehicle(server, spaced, looks="grey car", view="front", **fields):
    """Stores a pass of the plate printed as `spaced`, and returns its id."""
    message = seen(text := spaced.replace(" ", ""), pictures=grey_pictures(), **fields)
    color, type = looks.split()
    plate = replace(
        message.pass_.plate,
        candidates=(Candidate(text, message.pass_.plate.confidence, spaced=spaced),),
        vehicle=Vehicle(Color(color), VehicleType(type), VehicleView(view)),
    )
    message = replace(message, pass_=replace(message.pass_, plate=plate))
    server.submit(message, left(message))
    return str(message.pass_.id)


def unread_plate_camera():
    """A car comes and goes, and no read of its blurred plate is as sure as the camera demands."""
    car, street = cv2.blur(Scene([parked("AB12CDE")]).frame(0), (9, 3)), Scene().frame(0)
    source = Drawn(lambda time_s: (car if time_s % 6 < 1.5 else street).copy(), fps=4)
    return CameraConfig(name="lane", source=source, min_confidence=1)


def wait_for_unread(server):
    def unread():
        return [item for item in server.get("/v1/review")["items"] if "reason" in item]

    return wait_until(unread)[0]


def add_silent_camera(server, name, **fields):
    """A stored camera at which nothing listens. Returns its id."""
    camera = {"name": name, "source": f"rtsp://127.0.0.1:{free_port()}/1"} | fields
    return server.http.post("/v1/cameras", json=camera).raise_for_status().json()["id"]
