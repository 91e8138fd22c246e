"""What a rule does. An action serialises without its secrets, unless it is told to reveal them."""

import json
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    SecretStr,
    SerializationInfo,
    StringConstraints,
    ValidationError,
    field_serializer,
    model_validator,
)

from platewatch.app.errors import UsageError
from platewatch.app.rules import templates
from platewatch.app.settings.camera_url import HIDDEN, CameraUrl
from platewatch.app.settings.delivery import HeaderName, MqttConfig, check_header, signing_key
from platewatch.app.settings.section import AnyCase

MAX_TEXT_LENGTH = 10_000
MAX_HEADERS = 30
REVEAL = {"reveal": True}
"""The context in which to serialise for the store."""

_NAMED_SECRET = re.compile(
    r"""((?:pass(?:word|wd|code)?|pwd?|psw|secret|token|key|auth|sig|pin)["']?\s*[=:>]\s*["']?)"""
    r"""(?!\{)((?<=")[^"]+|(?<=')[^']+|[^&"'<,}\s]+)""",
    re.IGNORECASE,
)
_TOKEN_IN_URL = re.compile(r"(?<=[/=])(?=[\w:.~-]*\d)[\w:.~-]{20,}|(?<=/webhook/)[^/?]+")
_SHOWN_HEADERS = {"content-type", "accept"}


def _hide_named(text: str) -> str:
    return _NAMED_SECRET.sub(rf"\1{HIDDEN}", text)


def _hide_in_url(url: str) -> str:
    origin = re.match(r"[^/]*//[^/?]*", url)
    cut = origin.end() if origin else 0
    return url[:cut] + _TOKEN_IN_URL.sub(HIDDEN, _hide_named(url[cut:]))


def _hiding(hide: Callable[[str], str]) -> PlainSerializer:
    def serialise(text: str, info: SerializationInfo) -> str:
        return text if info.context == REVEAL else hide(text)

    return PlainSerializer(serialise, return_type=str)


def _json_as_text(body: object) -> object:
    return json.dumps(body, ensure_ascii=False) if isinstance(body, dict | list) else body


Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]
Template = Annotated[Text, AfterValidator(templates.check_names)]
Body = Annotated[Template, BeforeValidator(_json_as_text), _hiding(_hide_named)]
Password = Annotated[Text, _hiding(lambda _: HIDDEN)]
Method = Annotated[str, StringConstraints(to_upper=True, pattern="^[A-Za-z]{3,12}$")]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    def __repr_args__(self) -> Any:
        return self.model_dump().items()


class HttpAction(_Model):
    """An HTTP request."""

    method: Method = Field(default="POST", examples=["GET"])
    url: Annotated[Template, _hiding(_hide_in_url)] = Field(
        examples=["http://192.168.1.30/relay/0?turn=on&timer=1"]
    )
    headers: dict[HeaderName, Annotated[Template, AfterValidator(check_header)]] = Field(
        default={}, max_length=MAX_HEADERS
    )
    body: Body | None = Field(
        default=None, description="Unset, a POST, PUT or PATCH sends the event as JSON."
    )
    username: Text | None = Field(default=None, description="A login in `url` is moved here.")
    password: Password | None = None
    auth: AnyCase[Literal["basic", "digest"]] | None = Field(
        default=None, description="Unset, whichever the receiver asks for."
    )
    secret: Password | None = Field(default=None, description="Signs it, as a webhook's does.")
    pictures: bool = Field(default=False, description="Add both JPEGs to the event, in base64.")
    verify_tls: bool = Field(default=True, description="False accepts any certificate.")
    success: tuple[Annotated[int, Field(ge=300, le=599)], ...] = Field(
        default=(), max_length=20, description="Statuses that mean success, besides 2xx."
    )

    @model_validator(mode="before")
    @classmethod
    def _take_login_out_of_url(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and isinstance(given.get("url"), str)):
            return given
        try:
            url = CameraUrl.parse(given["url"].strip())
        except ValueError:
            url = None
        if not url or url.is_rtsp:
            raise ValueError("the url must be one line like http://HOST/PATH, with a fixed host")
        login = (
            {"username": url.logins[0].user, "password": url.logins[0].password}
            if url.logins
            else {}
        )
        return given | login | {"url": f"{url.scheme}://{url.authority}{url.path}"}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if {"content-length", "transfer-encoding"} & set(map(str.lower, self.headers)):
            raise ValueError("the body's length is sent by itself: leave that header out")
        if (self.password or self.auth) and self.username is None:
            raise ValueError("a login needs a username")
        if self.secret not in (None, HIDDEN):
            signing_key(SecretStr(self.secret or ""))
        if self.body and HIDDEN not in self.body:
            templates.check_body(self.body, self.media_type)
        return self

    @field_serializer("headers")
    def _hide_headers(self, headers: dict[str, str], info: SerializationInfo) -> dict[str, str]:
        if info.context == REVEAL:
            return headers
        return {k: v if k.lower() in _SHOWN_HEADERS else HIDDEN for k, v in headers.items()}

    @property
    def media_type(self) -> str:
        named = (value for name, value in self.headers.items() if name.lower() == "content-type")
        return next(
            named, templates.JSON if self.body is None else templates.media_type_of(self.body)
        )


class MqttAction(_Model):
    """An MQTT message, with QoS 1. It is never retained."""

    topic: Template = Field(min_length=1, examples=["cmnd/gate/POWER"])
    payload: Body | None = Field(default=None, description="Unset, the event as JSON.")
    url: Annotated[Text, _hiding(lambda url: re.sub("(?<=://).*(?=@)", HIDDEN, url))] | None = (
        Field(
            default=None,
            description="`mqtt://user:password@host:1883`. Unset, the broker in the settings.",
        )
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.topic.isprintable() or re.search(r"[+#]|^\$", self.topic):
            raise ValueError("a topic to send to has no + or #, and does not start with $")
        if self.payload and HIDDEN not in self.payload:
            templates.check_body(self.payload, templates.media_type_of(self.payload))
        try:
            _ = self.broker
        except ValidationError:
            raise ValueError(
                "the url must be like mqtt://USER:PASSWORD@HOST:1883, with the password "
                "percent-encoded"
            ) from None
        return self

    @property
    def broker(self) -> MqttConfig | None:
        return MqttConfig.model_validate({"url": self.url}) if self.url else None


class NotifyAction(_Model):
    """A notification to a phone, a chat or a mailbox."""

    url: Annotated[Text, _hiding(lambda url: f"{url.partition('://')[0]}://{HIDDEN}")] = Field(
        pattern=r"^\w{2,32}://\S", description="One of Apprise's.", examples=["ntfys://HOST/TOPIC"]
    )
    title: Template = "{rule}"
    message: Template = Field(default="{summary}\n{time}", min_length=1)
    picture: AnyCase[Literal["frame", "plate", "none"]] = "frame"


class Action(_Model):
    """Exactly one of these."""

    http: HttpAction | None = Field(default=None, exclude_if=lambda action: action is None)
    mqtt: MqttAction | None = Field(default=None, exclude_if=lambda action: action is None)
    notify: NotifyAction | None = Field(default=None, exclude_if=lambda action: action is None)

    @model_validator(mode="after")
    def _check_is_one(self) -> Self:
        if sum(action is not None for action in vars(self).values()) != 1:
            raise ValueError("give one of http, mqtt and notify")
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind, action in vars(self).items() if action)

    def with_secrets_of(self, stored: "Action | None") -> "Action":
        """What comes back as it was shown keeps its secrets. None moves to another server."""
        new = self.model_dump(context=REVEAL)[self.kind]
        old = getattr(stored, self.kind, None)
        shown, plain = {}, {}
        if old and _server(new["url"]) == _server(old.model_dump()["url"]):
            shown, plain = old.model_dump(), old.model_dump(context=REVEAL)
        kept = {name: new.pop(name) for name in ("title", "message", "topic") if name in new}
        return Action.model_validate({self.kind: kept | _filled_in(new, shown, plain)})


def _server(url: str | None) -> tuple[str, str]:
    parts = urlsplit(re.sub(r"[\[\]]", "", url or ""))
    return parts.scheme, parts.netloc.rpartition("@")[2]


def _filled_in(new: dict[str, Any], shown: dict[str, Any], plain: dict[str, Any]) -> dict[str, Any]:
    filled = dict(new)
    for name, value in new.items():
        if isinstance(value, dict):
            filled[name] = _filled_in(value, shown.get(name, {}), plain.get(name, {}))
        elif name in shown and value == shown[name]:
            filled[name] = plain[name]
        elif isinstance(value, str) and HIDDEN in value:
            raise UsageError(
                f"{name}: type the secret in place of {HIDDEN}, as it is kept only while "
                "its text and the server stay the same"
            )
    return filled
