"""What the sections of the settings are made of."""

import json
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict
from pydantic_settings import NoDecode

Item = TypeVar("Item")


class Section(BaseModel):
    """A group of settings, each with a description. Unknown keys are refused."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        hide_input_in_errors=True,
        allow_inf_nan=False,
        defer_build=True,
    )


def _as_list(value: object) -> object:
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith("["):
        return json.loads(value)
    return [item.strip() for item in value.split(",") if item.strip()]


Several = Annotated[tuple[Item, ...], NoDecode, BeforeValidator(_as_list)]
"""A list that may also be written as one string: `ru` or `ru,ua`."""

UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
"""A path that may start with `~`."""

AnyCase = Annotated[Item, BeforeValidator(lambda word: word.lower() if type(word) is str else word)]
"""A choice of words, which may also be written `Classic` or `INFO`."""
