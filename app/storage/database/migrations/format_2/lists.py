"""Format 2: lists."""


def upgrade() -> None:
    pass
