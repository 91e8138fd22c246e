"""Licence plates from pictures, videos and cameras.

>>> import platewatch
>>> platewatch.Reader(regions=["gb"]).read("car.jpg")[0].text
'AB12CDE'
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from platewatch.client import Client
    from platewatch.pipeline.errors import PlatewatchError
    from platewatch.pipeline.plate import Plate
    from platewatch.reader import Reader, VideoEvent

__all__ = ["Client", "Plate", "PlatewatchError", "Reader", "VideoEvent"]

_HOMES = {
    "Client": "client",
    "Plate": "pipeline.plate",
    "PlatewatchError": "pipeline.errors",
    "Reader": "reader",
    "VideoEvent": "reader",
}

# In a checkout, `app`, `pipeline` and `models` are links, which some clones turn into plain files.
if not Path(__path__[0], "app").is_dir():
    __path__.append(str(Path(__path__[0]).parent))

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """NumPy and OpenCV are imported only once a name is used."""
        if name not in _HOMES:
            raise AttributeError(f"module 'platewatch' has no attribute {name!r}")
        return getattr(import_module(f"platewatch.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
