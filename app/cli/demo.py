"""`platewatch demo`: the service on generated traffic."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from platewatch.app.cli.options import DatabaseOption, RecognitionOptions, with_recognition_options
from platewatch.app.cli.serve import HostOption, PortOption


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
    """Serve a generated traffic scene. Needs no camera, file or network."""
    settings = options.settings(host=host, port=port, data_dir=data_dir, database=database)
    from platewatch.app.api.server import serve_until_signalled
    from platewatch.app.settings.camera_source import Drawn
    from platewatch.app.settings.cameras import CameraConfig
    from platewatch.models.training.traffic import demo_scene

    camera = CameraConfig(name="demo", source=Drawn(demo_scene().frame))
    with TemporaryDirectory(prefix="platewatch-demo-") as scratch:
        # Made-up cars must not mix with real passes, unless the user names a place for them.
        if "data_dir" not in settings.model_fields_set:
            settings = settings.model_copy(update={"data_dir": Path(scratch)})
        serve_until_signalled(settings.model_copy(update={"cameras": ()}), [camera])
