"""How a route records what its caller did."""

from typing import Annotated

from fastapi import Depends


class Auditor:
    """Records in the name of one request's caller. Its calls never block and never fail."""

    def __call__(
        self, action: str, subject: str = "", *, before: object = None, after: object = None
    ) -> None:
        """`action` is `thing.verb`. The states are models, dataclasses or plain data."""

    def erase_plate(self, *texts: str, passes: int) -> None:
        """Take these plates out of the whole log, and record who erased how many passes."""


async def _auditor() -> Auditor:
    return Auditor()


Audit = Annotated[Auditor, Depends(_auditor)]
