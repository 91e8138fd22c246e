"""Format 2: accounts."""


def upgrade() -> None:
    pass
