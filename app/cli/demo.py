"""`platewatch demo`: the service on a small, generated car park."""

from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from platewatch.app.cli.options import DatabaseOption, RecognitionOptions, with_recognition_options
from platewatch.app.cli.serve import HostOption, PortOption

if TYPE_CHECKING:
    from platewatch.app.service.demo import DemoCarPark
    from platewatch.pipeline.geometry import Image

REGIONS = ("gb", "fr", "nl", "it", "es", "pl")


@with_recognition_options
def demo(
    options: RecognitionOptions,
    host: HostOption = None,
    port: PortOption = None,
    data_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the passes here.", show_default="a temporary one"),
    ] = None,
    database: DatabaseOption = None,
) -> None:
    """Serve a generated car park. Needs no camera, file or network."""
    settings = options.settings(host=host, port=port, data_dir=data_dir, database=database)
    from platewatch.app.api.server import serve_until_signalled
    from platewatch.app.service.demo import ENTRY_CAMERA, EXIT_CAMERA, DemoCarPark
    from platewatch.app.settings.camera_source import Drawn
    from platewatch.app.settings.cameras import CameraConfig

    park, names = DemoCarPark(), (ENTRY_CAMERA, EXIT_CAMERA)
    cameras = [CameraConfig(name=name, source=Drawn(partial(_frame, park, name))) for name in names]
    with TemporaryDirectory(prefix="platewatch-demo-") as scratch:
        # Made-up cars must not mix with real passes, unless the user names a place for them.
        if "data_dir" not in settings.model_fields_set:
            settings = settings.model_copy(update={"data_dir": Path(scratch)})
        serve_until_signalled(settings.model_copy(update={"cameras": ()}), cameras, park.opened)


def _frame(park: "DemoCarPark", camera: str, camera_time_s: float) -> "Image":
    import cv2

    from platewatch.app.service.demo import trips_near
    from platewatch.models.training.synthesis.numbers import number_of
    from platewatch.models.training.traffic import LEFT_LANE_M, RIGHT_LANE_M, Scene, drive_by

    time_s, vehicles = park.time_s(camera, camera_time_s), []
    for trip in trips_near(camera, time_s):
        rng = Random(trip.number)
        region = "gb" if trip.resident else rng.choice(REGIONS)
        text, lane_m = (
            trip.resident or number_of(region, rng),
            rng.choice([LEFT_LANE_M, RIGHT_LANE_M]),
        )
        vehicles.append(
            drive_by(text, trip.start_s, lane_m=lane_m, region=region, duration_s=6, stop_s=1)
        )
    # The light wavers, or an empty lane would be a frozen picture.
    return cv2.convertScaleAbs(Scene(vehicles).frame(time_s), beta=int(camera_time_s) % 3)
