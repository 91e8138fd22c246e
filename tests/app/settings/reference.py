"""Writes the reference in docs/settings.md: `python -m tests.app.settings.reference`."""

import json
from typing import get_args, get_origin

from platewatch.app.settings.root import Settings
from platewatch.app.settings.section import Section
from tests.support.docs import DOCS

PAGE = DOCS / "settings.md"
HEADING = "## Reference\n"


def reference():
    sections = [
        (section.__name__.removesuffix("Settings"), section) for section in Settings.__bases__
    ]
    return "".join(_table(*part) for part in [*sections, *_nested(Settings)])


def _nested(section, prefix=""):
    for key, field in section.model_fields.items():
        for inner in get_args(field.annotation):
            if isinstance(inner, type) and issubclass(inner, Section):
                is_list = get_origin(field.annotation) is tuple
                yield f"`[[{prefix}{key}]]`" if is_list else f"`[{prefix}{key}]`", inner
                yield from _nested(inner, f"{prefix}{key}.")


def _table(title, section):
    fields = sorted(section.model_fields.items(), key=lambda item: not item[1].is_required())
    rows = [f"| `{key}` | {_default(field)} | {field.description} |\n" for key, field in fields]
    return f"\n### {title}\n\n| Key | Default | Meaning |\n|---|---|---|\n{''.join(rows)}"


def _default(field):
    if field.is_required():
        return "required"
    if field.default_factory or field.default in (None, (), {}, ""):
        return ""
    return f"`{json.dumps(field.default)}`"


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text("utf-8").partition(HEADING)[0] + HEADING + reference(), "utf-8")
