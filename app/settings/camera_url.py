"""A camera's URL, as people really type it. It prints without its secrets."""

import re
from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import quote, unquote

DEFAULT_PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}
WEB_PORTS = {80: "http", 8080: "http", 443: "https"}
MAX_LENGTH = 1000
HIDDEN = "***"

_IP_ADDRESS = r"\d{1,3}(?:\.\d{1,3}){3}|\[[0-9A-Fa-f:.]+\]"
_HOST_NAME = r"[\w-]{1,63}(?:\.[\w-]{1,63})*\.?"
_HOST_AND_PORT = rf"(?P<host>(?P<ip>{_IP_ADDRESS}|localhost)|{_HOST_NAME})(?::(?P<port>\d{{1,5}}))?"
_ADDRESS = re.compile(rf"{_HOST_AND_PORT}(?P<path>[/?].*)?", re.ASCII)
_RELAY_OPTIONS = re.compile(r"(?:#(?:audio|backchannel|media|timeout|transport|video)=[\w,]*)+$")
"""go2rtc's, which come along when its source is copied. They are not for the camera."""
_SECRET_NAME = r"(?:pass\w*?|pwd|psw|secret|token|key|auth)="
_SECRET_IN_PATH = re.compile(rf"{_SECRET_NAME}|://(?=.*@)", re.IGNORECASE)
_HARMLESS_QUERY = re.compile(
    r"(?:(?:(?:action|audio|camera|channel\w*|chn?|\w*codec|\w*profile|compression|fps|\w*rate"
    r"|quality|proto(?:col)?|resolution|src|stream\w*|subtype|transport\w*|type|video|inst)=[\w.-]*"
    r"|\w+=(?:true|false|on|off|\d))(?:&|$))*(?:\w+=)?",
    re.IGNORECASE,
)
_ESCAPES_ONLY = re.compile(r"(?:[^%]|%[0-9A-Fa-f]{2})*")


@dataclass(frozen=True, slots=True)
class Login:
    user: str
    password: str

    def __repr__(self) -> str:
        return HIDDEN


@dataclass(frozen=True, slots=True, repr=False)
class CameraUrl:
    scheme: str
    host: str
    port: int | None
    path: str
    """With its query, which may hold a secret."""
    typed_login: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        """No error repeats the text, as a mistyped URL can hold its password anywhere."""
        scheme, _, rest = text.partition("://")
        if scheme.lower() not in DEFAULT_PORTS:
            raise ValueError("a camera URL starts with rtsp://, rtsps://, http:// or https://")
        if len(text) > MAX_LENGTH or not text.isprintable():
            raise ValueError(f"a camera URL is one line of at most {MAX_LENGTH} characters")
        login, address = _split_login(rest)
        if "://" not in address:  # else they are for the relay that is called
            address = _RELAY_OPTIONS.sub("", address)
        parts = _ADDRESS.fullmatch(address)
        if not parts or not 0 < int(parts["port"] or 1) < 2**16:
            raise ValueError("no valid host and port: expected rtsp://USER:PASSWORD@HOST:PORT/PATH")
        port = int(parts["port"]) if parts["port"] else None
        return cls(scheme.lower(), parts["host"], port, parts["path"] or "", login)

    @classmethod
    def of_bare_address(cls, text: str) -> Self | None:
        """`192.0.2.10`, or `HOST:PORT`, with any path. RTSP, unless it is a port of the web."""
        parts = _ADDRESS.fullmatch(text)
        if not parts or not (parts["port"] or parts["ip"]):
            return None
        return cls.parse(f"{WEB_PORTS.get(int(parts['port'] or 0), 'rtsp')}://{text}")

    def __repr__(self) -> str:
        return self._join(HIDDEN if self.typed_login else "", _redact(self.path))

    @property
    def is_rtsp(self) -> bool:
        return self.scheme.startswith("rtsp")

    @property
    def address(self) -> tuple[str, int]:
        return self.host.strip("[]"), self.port or DEFAULT_PORTS[self.scheme]

    @property
    def authority(self) -> str:
        return f"{self.host}:{self.port}" if self.port else self.host

    @property
    def encoded_path(self) -> str:
        return quote(self.path, safe="/?&=%+:;,@!$'()*[]")

    @property
    def user(self) -> str:
        return self.logins[0].user if self.typed_login else ""

    @property
    def logins(self) -> list[Login]:
        """What the typed login can mean: `a%20b` may be encoded already, or meant as it stands."""
        if not self.typed_login:
            return []
        user, _, password = self.typed_login.partition(":")
        literal, decoded = Login(user, password), Login(unquote(user), unquote(password))
        if literal == decoded or not _ESCAPES_ONLY.fullmatch(self.typed_login):
            return [literal]
        return [decoded, literal]

    def reveal(self) -> str:
        """As it was typed, secrets and all."""
        return self._join(self.typed_login, self.path)

    def with_login(self, user: str, password: str | None) -> Self:
        """From fields of their own, where no character is special. None stands for `***`."""
        typed = HIDDEN if password is None else quote(password, safe="")
        return replace(self, typed_login=f"{quote(user, safe='@')}:{typed}" if user else "")

    def with_secrets_of(self, stored: "CameraUrl | None") -> Self:
        """Fill in the `***` of an edited URL. A secret never moves to another server."""
        stored_user, _, stored_password = (stored.typed_login if stored else "").partition(":")
        login, (user, colon, password) = self.typed_login, self.typed_login.partition(":")
        if stored and stored_password and login not in ("", HIDDEN, stored_user) and not colon:
            login = f"{stored_user}:{login}"  # the password alone, typed in place of ***
        elif stored_user and user == HIDDEN and password not in ("", HIDDEN):
            login = f"{stored_user}:{password}"
        edited = replace(self, typed_login=login)
        if stored and (self.scheme, self.address) == (stored.scheme, stored.address):
            if login in (HIDDEN, f"{HIDDEN}:{HIDDEN}"):
                login = stored.typed_login
            elif password == HIDDEN:
                login = f"{user}:{stored_password}"
            edited = replace(self, typed_login=login, path=_refill(self.path, stored.path))
        if HIDDEN in edited.typed_login.split(":", 1) or edited.path.endswith(HIDDEN):
            raise ValueError("type the password again: it is kept only for the same address")
        return edited

    def encode(self, login: Login | None = None) -> str:
        """In the strict form that FFmpeg and servers need."""
        pair = f"{quote(login.user, safe='')}:{quote(login.password, safe='')}" if login else ""
        return self._join(pair, self.encoded_path)

    def _join(self, login: str, path: str) -> str:
        return f"{self.scheme}://{login}{'@' if login else ''}{self.authority}{path}"


def _split_login(rest: str) -> tuple[str, str]:
    """A raw password can hold any character, so it runs to the last @ that is not in the path."""
    starts = [0, *(at.end() for at in re.finditer("@", rest))]
    start = next((start for start in starts if _is_address_at(rest, start)), starts[-1])
    return rest[:start].removesuffix("@"), rest[start:]


def _is_address_at(rest: str, start: int) -> bool:
    """Whether a host and a path start there, and can't be taken for part of a login."""
    parts = _ADDRESS.fullmatch(rest, start)
    if not parts or not parts["path"]:
        return False
    before_at = parts["path"].partition("@")[0]
    if parts["ip"] or re.search(rf"{_SECRET_NAME}|://", before_at, re.IGNORECASE):
        return True
    return not start and (not parts["port"] or bool(re.search(r"[?&]\w+=", before_at)))


def _redact(path: str) -> str:
    """All that follows a secret's start is hidden, as nothing marks a raw secret's end."""
    route, mark, _ = path.partition("?")
    harmless = _HARMLESS_QUERY.match(path, len(route + mark))
    shown = path[: harmless.end()] if harmless else route
    if secret := _SECRET_IN_PATH.search(path):
        shown = shown[: secret.end()]
    return shown if shown == path else shown + HIDDEN


def _refill(edited: str, stored: str) -> str:
    """A `***` takes what it hid, as long as it still follows the same name."""
    shown = _redact(stored).removesuffix(HIDDEN)
    name = re.search(r"\w*\W*$", shown)
    if shown != stored and name and edited.endswith(name[0] + HIDDEN):
        return edited.removesuffix(HIDDEN) + stored[len(shown) :]
    return edited
