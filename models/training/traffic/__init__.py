"""Generated traffic with known plates, for the demo and for tests."""

from platewatch.models.training.traffic.scene import DemoScene, Scene, demo_scene, still, write_clip
from platewatch.models.training.traffic.vehicles import (
    LEFT_LANE_M,
    RIGHT_LANE_M,
    Vehicle,
    drive_by,
    parked,
)

__all__ = [
    "LEFT_LANE_M",
    "RIGHT_LANE_M",
    "DemoScene",
    "Scene",
    "Vehicle",
    "demo_scene",
    "drive_by",
    "parked",
    "still",
    "write_clip",
]
