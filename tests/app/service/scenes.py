"""Cameras that need no server."""

from platewatch.app.settings.camera_source import Drawn
from platewatch.app.settings.cameras import CameraConfig
from platewatch.models.training.traffic import still


def parked_car(text="AB12CDE", name="gate"):
    picture = still(text)
    return CameraConfig(name=name, source=Drawn(lambda _: picture, fps=10))
