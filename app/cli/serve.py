"""`platewatch serve`: watch cameras, and serve their plates."""

from typing import TYPE_CHECKING, Annotated

import typer

from platewatch.app.cli.options import (
    DatabaseOption,
    DataDirOption,
    RecognitionOptions,
    with_recognition_options,
)
from platewatch.pipeline.errors import PlatewatchError

if TYPE_CHECKING:
    from platewatch.app.settings.cameras import CameraConfig

SOURCES_HELP = "RTSP(S) or HTTP-MJPEG URLs, video files or webcam numbers, each as [NAME=]SOURCE."

HostOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Where to listen.", show_default="127.0.0.1")
]
PortOption = Annotated[
    int | None, typer.Option(metavar="N", help="0 takes any free port.", show_default="8000")
]


@with_recognition_options
def serve(
    options: RecognitionOptions,
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="SOURCE", help=SOURCES_HELP)
    ] = None,
    host: HostOption = None,
    port: PortOption = None,
    data_dir: DataDirOption = None,
    database: DatabaseOption = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the cameras on this Ray cluster.")
    ] = None,
) -> None:
    """Watch cameras, and serve their plates by REST, websocket and dashboard."""
    settings = options.settings(host=host, port=port, data_dir=data_dir, database=database, ray=ray)
    from platewatch.app.settings.cameras import cameras_from_arguments

    cameras = cameras_from_arguments(sources or [], [camera.name for camera in settings.cameras])
    if not settings.ray:
        _check_files(cameras)
    from platewatch.app.api.server import serve_until_signalled

    serve_until_signalled(settings, cameras)


def _check_files(cameras: "list[CameraConfig]") -> None:
    """A camera may be back soon, but a file that was just typed will not appear."""
    from platewatch.app.settings.camera_source import VideoFile

    for camera in cameras:
        if isinstance(camera.source, VideoFile) and not camera.source.path.exists():
            raise PlatewatchError(f"{camera.source}: no such file, and not a camera URL")
