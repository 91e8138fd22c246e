"""A camera's URL, as people really type it. It prints without its secrets."""

import re
from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import quote, unquote

DEFAULT_PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}
MAX_LENGTH = 1000
HIDDEN = "***"

_IP_ADDRESS = r"\d{1,3}(?:\.\d{1,3}){3}|\[[0-9A-Fa-f:.]+\]"
_HOST_NAME = r"[\w-]{1,63}(?:\.[\w-]{1,63})*\.?"
_ADDRESS = re.compile(
    rf"(?P<host>{_IP_ADDRESS}|{_HOST_NAME})(?::(?P<port>\d{{1,5}}))?(?P<path>[/?].*)?",
    re.ASCII,
)
_UNMISTAKABLE_ADDRESS = re.compile(rf"(?:^|(?<=@))(?:{_IP_ADDRESS}|localhost)(?::\d+)?[/?]")
_SECRET_IN_PATH = re.compile(r"(?:pass\w*?|pwd|psw|secret|token|key|auth)=", re.IGNORECASE)
_HARMLESS_QUERY = re.compile(
    r"(?:(?:action|camera|channel|fps|profile|resolution|stream|subtype)=\w*(?:&|$))*(?:\w+=)?",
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
        parts = _ADDRESS.fullmatch(address)
        if not parts or not 0 < int(parts["port"] or 1) < 2**16:
            raise ValueError("no valid host and port: expected rtsp://USER:PASSWORD@HOST:PORT/PATH")
        port = int(parts["port"]) if parts["port"] else None
        return cls(scheme.lower(), parts["host"], port, parts["path"] or "", login)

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

    def with_secrets_of(self, stored: "CameraUrl") -> Self:
        """Fill in the `***` of an edited URL. A secret never moves to another server."""
        login = stored.typed_login if self.typed_login == HIDDEN else self.typed_login
        path = stored.path if self.path == _redact(stored.path) else self.path
        filled = replace(self, typed_login=login, path=path)
        is_moved = (self.scheme, self.address) != (stored.scheme, stored.address)
        if path.endswith(HIDDEN) or (is_moved and filled != self):
            raise ValueError(f"the address has changed, so type the password in place of {HIDDEN}")
        return filled

    def encode(self, login: Login | None = None) -> str:
        """In the strict form that FFmpeg and servers need."""
        pair = f"{quote(login.user, safe='')}:{quote(login.password, safe='')}" if login else ""
        return self._join(pair, self.encoded_path)

    def _join(self, login: str, path: str) -> str:
        return f"{self.scheme}://{login}{'@' if login else ''}{self.authority}{path}"


def _split_login(rest: str) -> tuple[str, str]:
    """A raw password can hold any character, so it runs to the last @ that is not in the path."""
    if address := _UNMISTAKABLE_ADDRESS.search(rest):
        return rest[: address.start()].removesuffix("@"), rest[address.start() :]
    login, _, after = rest.rpartition("@")
    is_in_path = re.search("[/?]", login.partition(":")[0])
    return ("", rest) if is_in_path else (login, after)


def _redact(path: str) -> str:
    """All that follows a secret's start is hidden, as nothing marks a raw secret's end."""
    route, mark, _ = path.partition("?")
    if secret := _SECRET_IN_PATH.search(route):
        return route[: secret.end()] + HIDDEN
    harmless = _HARMLESS_QUERY.match(path, len(route + mark))
    shown = path[: harmless.end()] if harmless else route
    return shown if shown == path else shown + HIDDEN
