"""Every section's keys, side by side."""

from app.settings.cameras import CameraSettings
from app.settings.delivery import DeliverySettings
from app.settings.recognition import RecognitionSettings
from app.settings.server import ServerSettings
from app.settings.storage import StorageSettings


class Settings(
    RecognitionSettings,
    CameraSettings,
    ServerSettings,
    StorageSettings,
    DeliverySettings,
):
    """Made by `load_settings`. Each part of the service takes only the section that it needs."""
