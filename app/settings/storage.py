"""Where passes are kept, and for how long."""

from platformdirs import user_data_path
from pydantic import Field, SecretStr

from platewatch.app.settings.section import Section, UserPath

MAX_DAYS = 36_500


class Retention(Section, defer_build=False):
    """What is deleted, and when."""

    keep_days: float | None = Field(
        default=None,
        gt=0,
        le=MAX_DAYS,
        description="Delete passes, with their pictures and events, this long after they end.",
    )
    keep_pictures_days: float | None = Field(
        default=None,
        gt=0,
        le=MAX_DAYS,
        description="Delete the pictures and clips of older passes, and keep the passes.",
    )
    max_pictures_gb: float | None = Field(
        default=None, gt=0, description="Delete the oldest pictures when all take more than this."
    )
    max_clips_gb: float = Field(
        default=10, gt=0, description="Delete the oldest clips when all take more than this."
    )


class StorageSettings(Retention, defer_build=True):
    data_dir: UserPath = Field(
        default_factory=lambda: user_data_path("platewatch", appauthor=False),
        description="The folder of the SQLite database. By default, `platewatch` in the user's "
        "data folder, such as `~/.local/share/platewatch`.",
    )
    database: SecretStr | None = Field(
        default=None, description="`postgresql://USER:PASSWORD@HOST/NAME`, in place of SQLite."
    )
