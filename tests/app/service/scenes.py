"""Cameras that need no server."""

from app.cameras.source import Drawn
from app.settings.cameras import CameraConfig
from models.training.traffic import still


def parked_car(text="AB12CDE", name="gate"):
    picture = still(text)
    return CameraConfig(name=name, source=Drawn(lambda _: picture, fps=10))
