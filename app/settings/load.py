"""Gathers the settings: an option overrules a variable, which overrules the file."""

import logging
import os
import re
import tomllib
from difflib import get_close_matches
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, EnvSettingsSource, InitSettingsSource, SettingsError

from platewatch.app.errors import UsageError
from platewatch.app.settings.delivery import MqttConfig
from platewatch.app.settings.root import Settings

PREFIX = "PLATEWATCH_"
NOT_SETTINGS = ("config", "test_data")

# A value in double quotes that starts like a path, with a backslash that is not doubled.
_WINDOWS_PATH = re.compile(r"""^[^#']*=\s*"([A-Za-z]:|[.~]+|\\\\[\w.-]+)\\(?!\\)""")
_BACKSLASH_ADVICE = "put a value with a backslash in single quotes, as in 'C:\\data'"

Table = dict[str, Any]
Model = TypeVar("Model", bound=BaseModel)

logger = logging.getLogger(__name__)


class _Keys(  # type: ignore[misc]
    Settings,
    BaseSettings,
    env_prefix=PREFIX,
    env_prefix_target="all",
    env_nested_delimiter="__",
    env_ignore_empty=True,
):
    """Tells the sources which keys there are. `Settings` itself never reads the environment."""


def load_settings(config: Path | None = None, **options: object) -> Settings:
    """An option that is None was not given."""
    given = {name: value for name, value in options.items() if value is not None}
    layers = [_from_file(config) if config else {}, _from_variables(), given]
    return validated(Settings, reduce(_overrule, layers))


def validated(kind: type[Model], fields: Table, what: str = "setting") -> Model:
    """Or else one plain line that names the first wrong field."""
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        # The error holds the rejected value, which may be a secret.
        raise UsageError(_explain(error.errors()[0], what)) from None


def _from_file(path: Path) -> Table:
    try:
        text = path.read_text("utf-8-sig")
        _check_backslashes(path, text)
        return InitSettingsSource(_Keys, tomllib.loads(text))()
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8 text") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: not valid TOML: {error}{_toml_hint(str(error))}") from None


def _check_backslashes(path: Path, text: str) -> None:
    """In double quotes, the `\\t` of a Windows path is a tab."""
    for number, line in enumerate(text.splitlines(), start=1):
        if _WINDOWS_PATH.search(line):
            raise UsageError(f"{path}, line {number}: {_BACKSLASH_ADVICE}")


def _toml_hint(message: str) -> str:
    if re.search(r"hex value|Unescaped|Unicode scalar", message):
        return f": {_BACKSLASH_ADVICE}"
    is_repeated = re.search(r"Cannot declare \('(cameras|webhooks)',", message)
    return f": {_double_brackets(is_repeated[1])}" if is_repeated else ""


def _double_brackets(table: str) -> str:
    return f"start each one with [[{table}]], in double brackets"


def _from_variables() -> Table:
    _check_variable_names()
    try:
        return EnvSettingsSource(_Keys)()
    except SettingsError as error:
        raise UsageError(f"{PREFIX}* variables: {error}: expected JSON") from None


def _check_variable_names() -> None:
    """A misspelt name is refused. Others may be Kubernetes' own, which it names after a service."""
    for variable in os.environ:
        key = variable.upper().removeprefix(PREFIX).partition("__")[0].lower()
        if not variable.upper().startswith(PREFIX) or key in (*_known_keys(), *NOT_SETTINGS):
            continue
        if meant := _likely_key(key):
            raise UsageError(f"{variable} is no setting: did you mean {PREFIX}{meant.upper()}?")
        logger.warning("%s is no setting, and is ignored", variable)


def _overrule(lower: Table, higher: Table) -> Table:
    tables = [
        k for k, v in higher.items() if isinstance(v, dict) and isinstance(lower.get(k), dict)
    ]
    return lower | higher | {key: _overrule(lower[key], higher[key]) for key in tables}


def _explain(fault: ErrorDetails, what: str) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        return f"unknown {what} {key!r}{_hint(fault['loc']) if what == 'setting' else ''}"
    message = re.sub("^Value error, ", "", fault["msg"])
    if fault["type"] == "tuple_type" and isinstance(fault["input"], dict):
        message = _double_brackets(".".join(part for part in fault["loc"] if isinstance(part, str)))
    elif fault["type"] == "model_type" and isinstance(fault["input"], list):
        message = f"there is only one: start it with [{key}], in single brackets"
    return f"{what} {key!r}: {message}" if key else message


def _hint(place: tuple[int | str, ...]) -> str:
    name = str(place[-1])
    if name in _known_keys():
        return f": {name!r} goes above the first [table]"
    meant = len(place) == 1 and _likely_key(name)
    return f": did you mean {meant!r}?" if meant else ""


def _known_keys() -> list[str]:
    return [*Settings.model_fields, "region", *(f"mqtt__{key}" for key in MqttConfig.model_fields)]


def _likely_key(misspelt: str) -> str | None:
    return next(iter(get_close_matches(misspelt, _known_keys(), cutoff=0.8)), None)
