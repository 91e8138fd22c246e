"""Every section's keys, side by side."""

from app.settings.recognition import RecognitionSettings


class Settings(
    RecognitionSettings,
):
    """Made by `load_settings`. Each part of the service takes only the section that it needs."""
