"""Format 2: rules."""


def upgrade() -> None:
    pass
