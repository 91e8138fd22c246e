"""Where the service listens, and who may call it."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, IPvAnyNetwork, SecretStr, model_validator

from platewatch.app.settings.section import AnyCase, Section, Several, UserPath


def _fits_a_header(token: SecretStr) -> SecretStr:
    if not re.fullmatch("[!-~]+", token.get_secret_value()):
        raise ValueError("a token is made of ASCII letters, digits and punctuation, with no spaces")
    return token


Token = Annotated[SecretStr, AfterValidator(_fits_a_header)]


class ServerSettings(Section):
    host: str = Field(
        default="127.0.0.1",
        min_length=1,
        description="The address to listen on. Any but loopback needs a token.",
    )
    port: int = Field(default=8000, ge=0, le=65535, description="0 takes any free port.")
    token: Token | None = Field(
        default=None,
        description="The admin token. If one is needed and none is set, the service makes one.",
    )
    read_token: Token | None = Field(
        default=None, description="A token that can read and subscribe, but change nothing."
    )
    allowed_hosts: Several[str] = Field(
        default=(),
        description="The `NAME[:PORT]` of each reverse proxy in front of the service.",
    )
    recognition_addresses: Several[IPvAnyNetwork] = Field(
        default=(),
        description="Addresses or networks that may call the recognition routes with no token.",
    )
    audit_days: int = Field(
        default=365, ge=1, le=36_500, description="How long the audit log keeps an entry."
    )
    max_subscribers: int = Field(
        default=500, ge=1, description="The most websockets that are open at once."
    )
    tls_certificate: UserPath | None = Field(
        default=None, description="A PEM certificate chain, which turns on HTTPS."
    )
    tls_key: UserPath | None = Field(
        default=None, description="Its private key, unless the certificate's file holds it."
    )
    log_level: AnyCase[Literal["debug", "info", "warning", "error"]] = Field(
        default="info", description="`debug`, `info`, `warning` or `error`."
    )

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        if self.token and self.token == self.read_token:
            raise ValueError("read_token must differ from token")
        if self.tls_key and not self.tls_certificate:
            raise ValueError("tls_key needs tls_certificate")
        return self
