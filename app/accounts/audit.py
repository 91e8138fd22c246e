"""An entry of the audit log: how secrets are kept out of it, and plates taken out of it."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import groupby, islice
from typing import Any, Self

from pydantic_core import to_jsonable_python

from platewatch.app.accounts.identity import Caller, CallerKind
from platewatch.app.settings.camera_url import HIDDEN
from platewatch.pipeline.alphabet import normalise

ERASED = "[erased]"
MAX_TEXT_LENGTH = 2000
MAX_ITEMS = 200
MAX_WORDS_IN_A_PLATE = 16

_ABOUT_PEOPLE = ("user.", "key.", "session.")
_SECRET_FIELD = re.compile(
    r"pass(word|wd|phrase)|pwd|secret|token|credential|authorization|cookie|api.?key"
    r"|(^|_)(key|headers?|body)$",
    re.IGNORECASE,
)
_SECRET_IN_TEXT = re.compile(r"((?:password|pwd|secret|token|api_?key)=|bearer )\S+", re.IGNORECASE)
_HOST_OF_URL = re.compile(r"(?:[^/?#]*@)?([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?([/?#][^@]*)?")
_HAS_A_PLAIN_HOST = ("http", "https", "rtsp", "rtsps", "rtmp", "mqtt", "mqtts")
"""In a notification service's URL, such as `tgram://TOKEN/CHAT`, the host may be the secret."""


@dataclass(frozen=True, slots=True)
class AuditEntry:
    time: datetime
    actor: str
    """Empty for a stranger, who has no kind either."""
    actor_kind: CallerKind | None
    address: str
    action: str
    subject: str
    before: Any
    after: Any
    id: int = 0
    """Given when it is stored."""

    @classmethod
    def of(
        cls,
        caller: Caller | None,
        address: str,
        action: str,
        subject: str = "",
        before: object = None,
        after: object = None,
    ) -> Self:
        actor, kind = (caller.name, caller.kind) if caller else ("", None)
        told = map(_without_secrets, (str(subject), _plain(before), _plain(after)))
        return cls(datetime.now(UTC), actor, kind, address, action, *told)

    @property
    def search_text(self) -> str:
        """All its texts as plates are written, so that any spelling of one finds it."""
        return " ".join(map(normalise, _texts([self.subject, self.before, self.after])))

    def without(self, plates: Collection[str]) -> Self:
        """Users keep their names, even one that is also a plate."""
        if self.action.startswith(_ABOUT_PEOPLE):
            return self
        told = [self.subject, self.before, self.after]
        subject, before, after = _rewritten(told, lambda text: _without_plates(text, plates))
        return replace(self, subject=subject, before=before, after=after)


def _plain(state: object) -> Any:
    """Of a thing that is not data only the type is kept: its `repr` might show anything."""
    return to_jsonable_python(
        state, inf_nan_mode="null", bytes_mode="hex", fallback=lambda thing: type(thing).__name__
    )


def _without_secrets(value: Any) -> Any:
    match value:
        case str():
            text = _SECRET_IN_TEXT.sub(rf"\1{HIDDEN}", _without_url_secrets(value))
            return text[:MAX_TEXT_LENGTH].encode(errors="replace").decode()
        case list():
            more = [f"and {len(value) - MAX_ITEMS} more"] if len(value) > MAX_ITEMS else []
            return [*map(_without_secrets, value[:MAX_ITEMS]), *more]
        case dict():
            return {
                _without_secrets(name): HIDDEN if _is_secret(name, item) else _without_secrets(item)
                for name, item in islice(value.items(), MAX_ITEMS)
            }
    return value


def _is_secret(name: str, value: object) -> bool:
    return bool(value and value is not True and _SECRET_FIELD.search(name))


def _without_url_secrets(text: str) -> str:
    """Only the host is kept. A URL may hold spaces, so it runs to the end of the text."""
    start, is_url, rest = text.partition("://")
    if not is_url:
        return text
    parts = _HOST_OF_URL.fullmatch(rest)
    if not parts or not start.lower().endswith(_HAS_A_PLAIN_HOST):
        return f"{start}://{HIDDEN}"
    host, port, path = parts.groups("")
    return f"{start}://{host}{port}{f'/{HIDDEN}' if path.strip('/') else ''}"


def _is_field(key: str) -> bool:
    """Any other key is a user's text."""
    return key.islower() and key.replace("_", "").isalpha()


def _texts(value: Any) -> Iterator[str]:
    match value:
        case str():
            yield value
        case list():
            for item in value:
                yield from _texts(item)
        case dict():
            yield from _texts([*(key for key in value if not _is_field(key)), *value.values()])


def _rewritten(value: Any, rewrite: Callable[[str], str]) -> Any:
    match value:
        case str():
            return rewrite(value)
        case list():
            return [_rewritten(item, rewrite) for item in value]
        case dict():
            return {
                key if _is_field(key) else rewrite(key): _rewritten(item, rewrite)
                for key, item in value.items()
            }
    return value


def _without_plates(text: str, plates: Collection[str]) -> str:
    """Any run of whole words that spells one goes: `ab12 cde`, but no part of `AB12CDEF`."""
    pieces = ["".join(run) for _, run in groupby(text, lambda each: bool(normalise(each)))]
    for first, piece in enumerate(pieces):
        if not normalise(piece):
            continue
        for last in range(first, min(len(pieces), first + 2 * MAX_WORDS_IN_A_PLATE), 2):
            if normalise("".join(pieces[first : last + 1])) in plates:
                pieces[first : last + 1] = [ERASED, *[""] * (last - first)]
                break
    return "".join(pieces)
