"""Where events are sent: webhooks and MQTT."""

import base64
import hashlib
import re
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    AnyUrl,
    Field,
    HttpUrl,
    Secret,
    SecretStr,
    StringConstraints,
    UrlConstraints,
    model_validator,
)

from platewatch.app.settings.section import AnyCase, Section, Several, UserPath

LEAST_KEY_BYTES = 16

BrokerUrl = Annotated[AnyUrl, UrlConstraints(allowed_schemes=["mqtt", "mqtts"], host_required=True)]
Topic = Annotated[str, StringConstraints(pattern=r"^[\w.-]+(/[\w.-]+)*$", max_length=200)]
HeaderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")]


def signing_key(secret: SecretStr) -> bytes:
    try:
        key = base64.b64decode(secret.get_secret_value().removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    if len(key) < LEAST_KEY_BYTES:
        raise ValueError("must be 16 bytes or more in base64, as `openssl rand -base64 32` makes")
    return key


def _check_signing_secret(secret: SecretStr) -> SecretStr:
    signing_key(secret)
    return secret


def check_header(text: str) -> str:
    if not (text.isascii() and text.isprintable() and text == text.strip()):
        raise ValueError("must be one line of ASCII, with no space around it")
    return text


def _check_header_value(value: SecretStr) -> SecretStr:
    check_header(value.get_secret_value())
    return value


def check_names_some(field: str, names: Sequence[object]) -> None:
    """A filter that was emptied by mistake must not let every plate through."""
    if not names or not all(str(name or "").strip() for name in names):
        raise ValueError(f"{field} is empty: name at least one, or leave it out to take all")


def _check_whole_password(url: AnyUrl) -> AnyUrl:
    """`mqtt://user:12/34@broker` parses, as port 12 of a host named `user`."""
    has_odd_host = url.username is None and "." not in (url.host or ".")
    if has_odd_host and re.match(r"[^/]*//[^/]*:\d+[/?#][^=]*@", str(url)):
        raise ValueError("percent-encode the password, or else the `@` in the path")
    return url


class TargetConfig(Section):
    """Which events a target gets. A filter that is left out lets all through."""

    cameras: Several[str] = Field(default=(), description="Only passes of these cameras.")
    zones: Several[str] = Field(default=(), description="Only passes through one of these zones.")
    lists: Several[str] = Field(default=(), description="Only plates on one of these lists.")
    types: Several[AnyCase[str]] = Field(
        default=(),
        description="The kinds of event. Unset, a target with `lists` gets `seen`, and others get "
        "`left` too.",
    )
    even_if_blocked: bool = Field(
        default=False, description="With `lists`, also send a plate that is on a block list."
    )
    max_age_s: float | None = Field(
        default=None,
        ge=0,
        le=10**8,
        description="Skip and count older events; 0 skips none. Unset, it is 30 for a target with "
        "`lists` and for Home Assistant's event entity, and others skip none.",
    )

    @model_validator(mode="after")
    def _check_filters(self) -> Self:
        for field in sorted(self.model_fields_set & {"cameras", "zones", "lists"}):
            check_names_some(field, getattr(self, field))
        return self

    @property
    def is_for_a_gate(self) -> bool:
        return bool(self.lists) and self.max_age_s != 0


class WebhookConfig(TargetConfig):
    url: Secret[Annotated[HttpUrl, AfterValidator(_check_whole_password)]] = Field(
        description="Where to POST. `user:password@` is sent as Basic."
    )
    name: str = Field(
        default="",
        max_length=100,
        description="Keeps its place in the log, and shows in health. Unset, it follows the URL.",
    )
    secret: Annotated[SecretStr, AfterValidator(_check_signing_secret)] | None = Field(
        default=None, description="Signs each request: base64, with or without `whsec_`."
    )
    headers: dict[HeaderName, Annotated[SecretStr, AfterValidator(_check_header_value)]] = Field(
        default={}, description="More headers, such as `Authorization`."
    )
    mode: AnyCase[Literal["command", "log"]] | None = Field(
        default=None,
        description="A `command` is sent at most once, a `log` entry at least once. Unset, it is a "
        "command if it has `lists` and `max_age_s` is not 0.",
    )
    pictures: bool = Field(default=False, description="Include both JPEGs, in base64.")
    ca_file: UserPath | None = Field(default=None, description="Trust this authority for HTTPS.")

    @model_validator(mode="after")
    def _check_command_is_never_late(self) -> Self:
        if self.mode == "command" and self.max_age_s == 0:
            raise ValueError("a command is never sent late, so its max_age_s can't be 0")
        return self

    @property
    def target_name(self) -> str:
        """A URL may hold a secret anywhere, so only a few digits of its hash are shown."""
        url = self.url.get_secret_value()
        digest = hashlib.sha256(f"{url.host}:{url.port}{url.path}?{url.query}".encode())
        return f"webhook:{self.name or digest.hexdigest()[:6]}"


class MqttConfig(TargetConfig):
    url: Secret[Annotated[BrokerUrl, AfterValidator(_check_whole_password)]] = Field(
        description="`mqtt://user:password@host:1883`, or `mqtts://` for TLS."
    )
    password: SecretStr | None = Field(default=None, description="In place of the one in `url`.")
    topic: Topic = Field(default="platewatch", description="Starts every topic. One a service.")
    home_assistant: bool = Field(default=True, description="Announce cameras to Home Assistant.")
    discovery_prefix: Topic = Field(default="homeassistant", description="As Home Assistant's.")
    ca_file: UserPath | None = Field(default=None, description="Trust this authority for TLS.")
    client_certificate: UserPath | None = Field(
        default=None, description="A PEM file with a certificate and its key, if the broker asks."
    )

    @model_validator(mode="after")
    def _check_tls_is_on(self) -> Self:
        if (self.ca_file or self.client_certificate) and not self.uses_tls:
            raise ValueError("ca_file and client_certificate need a URL that starts mqtts://")
        return self

    @property
    def target_name(self) -> str:
        return f"mqtt:{self.topic}"

    @property
    def uses_tls(self) -> bool:
        return self.url.get_secret_value().scheme == "mqtts"


class DeliverySettings(Section):
    webhooks: tuple[WebhookConfig, ...] = Field(default=(), description="HTTP receivers of events.")
    mqtt: MqttConfig | None = Field(default=None, description="A broker to publish events to.")

    @model_validator(mode="after")
    def _check_webhooks_differ(self) -> Self:
        if len({webhook.target_name for webhook in self.webhooks}) < len(self.webhooks):
            raise ValueError("two webhooks have the same name or URL: give each its own name")
        return self
