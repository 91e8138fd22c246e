"""The webhook target: one POST an event, signed as the Standard Webhooks specification says."""

import base64
import hmac
import json
import time
from contextlib import suppress

import httpx

from platewatch.app.delivery.target import TIMEOUT_S, DeliveryError, Parcel
from platewatch.app.delivery.tls import tls_context
from platewatch.app.passes.records import MediaKind
from platewatch.app.settings.delivery import WebhookConfig, signing_key

LONGEST_REPLY_READ = 64 * 2**10


class WebhookTarget:
    def __init__(self, config: WebhookConfig) -> None:
        self.name = config.target_name
        self.config = config
        self.may_open_a_gate = bool(config.lists or config.max_age_s)
        self._key = signing_key(config.secret) if config.secret else None
        self._tls = tls_context(config.ca_file)
        self._client: httpx.Client | None = None

    def tend(self) -> bool:
        return False

    def send(self, parcel: Parcel) -> bool:
        body = self._body(parcel)
        try:
            status = self._post(body, self._headers(parcel.id, body))
        except httpx.TimeoutException:
            raise DeliveryError(f"no answer in {TIMEOUT_S} s") from None
        except httpx.ConnectError as error:
            raise DeliveryError(f"cannot connect: {error}") from None
        except httpx.HTTPError as error:  # its message may quote the request or the reply
            raise DeliveryError(f"the connection broke ({type(error).__name__})") from None
        if not httpx.codes.is_success(status):
            raise DeliveryError(f"the receiver answered {status}")
        return True

    def close(self) -> None:
        if self._client:
            self._client.close()
        self._client = None

    def _body(self, parcel: Parcel) -> bytes:
        fields = parcel.shape().model_dump(mode="json")
        if self.config.pictures:
            plate, frame = parcel.picture(MediaKind.PLATE), parcel.picture(MediaKind.FRAME)
            fields["pictures"] = {"plate": _base64(plate), "frame": _base64(frame)}
        return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode()

    def _headers(self, id: str, body: bytes) -> dict[str, str]:
        timestamp = str(int(time.time()))
        headers = {"webhook-id": id, "webhook-timestamp": timestamp}
        if self._key:
            digest = hmac.digest(self._key, f"{id}.{timestamp}.".encode() + body, "sha256")
            headers["webhook-signature"] = f"v1,{_base64(digest)}"
        return headers

    def _post(self, body: bytes, headers: dict[str, str]) -> int:
        self._client = self._client or self._new_client()
        url = str(self.config.url.get_secret_value())
        with self._client.stream("POST", url, content=body, headers=headers) as reply:
            # Reading a short reply to its end keeps the connection. Its fate changes nothing.
            length = int(reply.headers.get("content-length", LONGEST_REPLY_READ))
            if length < LONGEST_REPLY_READ or reply.status_code == httpx.codes.NO_CONTENT:
                with suppress(httpx.HTTPError):
                    for _ in reply.iter_raw():
                        pass
            return reply.status_code

    def _new_client(self) -> httpx.Client:
        """It follows no redirect and uses no proxy, so events go only where the settings say."""
        headers = httpx.Headers({"content-type": "application/json", "user-agent": "Platewatch"})
        headers.update({name: v.get_secret_value() for name, v in self.config.headers.items()})
        return httpx.Client(headers=headers, verify=self._tls, timeout=TIMEOUT_S, trust_env=False)


def _base64(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()
