"""Texts with names in braces, such as `{text}`. Each value is escaped for where it lands."""

import html
import json
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, tzinfo
from string import punctuation
from urllib.parse import quote, quote_plus

from platewatch.app.passes.records import Event
from platewatch.app.passes.shapes import PassShape

FACTS = ("detail", "site", "inside", "free", "entered", "exited", "stay_s")
"""What events tell besides their pass, and `camera` and `id`."""
NAMES = tuple(sorted({*PassShape.flat_names(), *FACTS, "type", "rule", "time", "summary"}))

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
XML = "application/xml"
TEXT = "text/plain; charset=utf-8"

Values = Mapping[str, str]
Escape = Callable[[str], str]

_NAME = re.compile(r"\{([A-Za-z_]+)\}")
_NOT_TEXT = ("confidence", "reads", "in_view", "inside", "free", "stay_s")
_STARTS = {JSON: r'\{\s*["}]|\[\s*["{\[\]\d]', XML: "<", FORM: r"[\w.-]+=\S*$"}


def values_of(event: Event, rule: str, zone: tzinfo | None) -> Values:
    """One for each of `NAMES`. What the event does not tell is empty."""
    told = {**(PassShape.of(event.pass_).flat() if event.pass_ else {}), **event.facts}
    time = datetime.fromtimestamp(event.happened.unix_s, UTC).astimezone(zone)
    told |= {"type": event.type, "rule": rule, "time": f"{time:%Y-%m-%d %H:%M:%S %Z}"}
    told["summary"] = _summary(event)
    return {name: _as_text(told.get(name)) for name in NAMES}


def _as_text(value: object) -> str:
    if value is None:
        return ""
    return json.dumps(value) if isinstance(value, bool) else str(value)


def _summary(event: Event) -> str:
    if not (pass_ := event.pass_):
        return f"{event.type.capitalize()}: {event.facts.get('detail', '')}".removesuffix(": ")
    lists = listed_as(event)
    site = event.facts.get("site")
    where = f"{event.type} {site}" if site else f"at {pass_.camera}"
    return f"{pass_.plate.display_text} {where}" + (lists and f" ({lists})")


def listed_as(event: Event, only: frozenset[str] = frozenset()) -> str:
    """Such as `residents, Flat 4`. `only` holds lists' ids, or their names in lower case."""
    matches = event.pass_.lists if event.pass_ else ()
    chosen = (m for m in matches if not only or only & {m.list_id, m.list.casefold()})
    return "; ".join(", ".join(filter(None, (match.list, match.label))) for match in chosen)


def render(template: str, values: Values, escape: Escape = str) -> str:
    """Other braces stay as they are, so that JSON needs no doubling of them."""
    return _NAME.sub(lambda m: escape(values[m[1]]) if m[1] in values else m[0], template)


def check_names(template: str) -> str:
    if unknown := [name for name in _NAME.findall(template) if name not in NAMES]:
        raise ValueError(f"there is no value named {{{unknown[0]}}}: use {', '.join(NAMES)}")
    return template


def check_body(template: str, media_type: str) -> None:
    """Text outside JSON's quotes would change what the body means."""
    if escape_for(media_type) is _in_json:
        values = dict.fromkeys(NAMES, "a") | dict.fromkeys(_NOT_TEXT, "1")
        try:
            json.loads(render(template, values))
        except (ValueError, RecursionError):
            raise ValueError('this is not JSON: put quotes around a value, as "{text}"') from None


def media_type_of(template: str) -> str:
    found = (kind for kind, start in _STARTS.items() if re.match(start, template.strip()))
    return next(found, TEXT)


def escape_for(media_type: str) -> Escape:
    kinds: dict[str, Escape] = {
        "json": _in_json,
        "urlencoded": quote_plus,
        "xml": html.escape,
        "html": html.escape,
    }
    return next((kinds[word] for word in kinds if word in media_type.lower()), str)


def _in_json(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)[1:-1]


def in_url(value: str) -> str:
    """Dots alone would step up the path."""
    return quote(value, safe="") if value.strip(".") else "%2E" * len(value)


def in_header(value: str) -> str:
    return quote(value, safe=" " + punctuation.replace("%", ""))


def in_topic(value: str) -> str:
    """It stays within one level."""
    return "".join(c if c.isprintable() and c not in "/+#$" else "_" for c in value)
