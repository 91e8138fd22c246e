"""Every section's keys, side by side."""

from platewatch.app.settings.cameras import CameraSettings
from platewatch.app.settings.delivery import DeliverySettings
from platewatch.app.settings.recognition import RecognitionSettings
from platewatch.app.settings.server import ServerSettings
from platewatch.app.settings.storage import StorageSettings


class Settings(
    RecognitionSettings,
    CameraSettings,
    ServerSettings,
    StorageSettings,
    DeliverySettings,
):
    """Made by `load_settings`. Each part of the service takes only the section that it needs."""
