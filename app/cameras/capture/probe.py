"""Asks a camera's server one question, in RTSP or HTTP, which look alike on the wire."""

import hashlib
import re
import secrets
import socket
import ssl
from base64 import b64encode
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from email.message import Message
from email.parser import BytesHeaderParser
from urllib.request import parse_http_list, parse_keqv_list

from platewatch.app.settings.camera_url import CameraUrl, Login

TIMEOUT_S = 8
"""A relay may first have to reach its camera."""
MAX_HEAD_BYTES = 16_384
MAX_HEAD_PIECES = 32


class SilenceError(OSError):
    """The server took the connection and sent nothing."""


class ProtocolError(OSError):
    """The server does not speak the URL's protocol."""


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Message
    offers_sha256: bool = False
    """Whether the server offered a digest login that FFmpeg can't give."""

    @property
    def is_refusal(self) -> bool:
        return self.status in (401, 403)


def describe(url: CameraUrl, login: Login | None) -> Reply:
    """The server's reply to a request for the stream, once logged in. Raises OSError."""
    method = "DESCRIBE" if url.is_rtsp else "GET"
    with closing(_Conversation(url)) as conversation:
        challenge = conversation.ask(method)
        if challenge.status != 401 or not login:
            return challenge
        authorization = _authorization(challenge, login, method, conversation.target)
        reply = None
        if url.is_rtsp:  # whose challenge mostly holds for one connection, unless it hangs up
            with suppress(ProtocolError, ConnectionError):
                reply = conversation.ask(method, authorization)
    if reply is None:
        with closing(_Conversation(url)) as conversation:
            reply = conversation.ask(method, authorization)
    return replace(reply, offers_sha256=any("SHA" in _algorithm(d) for d in _digests(challenge)))


class _Conversation:
    def __init__(self, url: CameraUrl) -> None:
        self.target = url.encode() if url.is_rtsp else url.encoded_path or "/"
        self._url = url
        self._requests = 0
        self._socket = socket.create_connection(url.address, TIMEOUT_S)
        if url.scheme.endswith("s"):
            self._socket = _start_tls(self._socket, url.address[0])

    def ask(self, method: str, authorization: str | None = None) -> Reply:
        self._requests += 1
        protocol = "RTSP/1.0" if self._url.is_rtsp else "HTTP/1.1"
        lines = [f"{method} {self.target} {protocol}", "User-Agent: platewatch"]
        if self._url.is_rtsp:
            lines += [f"CSeq: {self._requests}", "Accept: application/sdp"]
        else:
            lines += [f"Host: {self._url.authority}"]
        lines += [f"Authorization: {authorization}"] if authorization else []
        self._socket.sendall("\r\n".join([*lines, "", ""]).encode())
        return self._read_reply(protocol[:4])

    def close(self) -> None:
        self._socket.close()

    def _read_reply(self, protocol: str) -> Reply:
        # Not anchored, as the body of an earlier reply may come first.
        pattern = re.compile(rb"%b/1\.\d (\d{3})[^\n]*\n(.*?\n)?\r?\n" % protocol.encode(), re.S)
        received = b""
        for _ in range(MAX_HEAD_PIECES):
            piece = self._receive(is_first=not received)
            received += piece
            if head := pattern.search(received):
                return Reply(int(head[1]), BytesHeaderParser().parsebytes(head[2] or b""))
            if not piece or len(received) > MAX_HEAD_BYTES:
                break
        raise ProtocolError

    def _receive(self, is_first: bool) -> bytes:
        try:
            return self._socket.recv(MAX_HEAD_BYTES)
        except TimeoutError:
            raise (SilenceError if is_first else ProtocolError) from None


def _start_tls(connection: socket.socket, host: str) -> ssl.SSLSocket:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE  # as in the capture
    context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
    context.set_ciphers("DEFAULT:@SECLEVEL=0")  # many cameras know only RSA key exchange
    try:
        return context.wrap_socket(connection, server_hostname=host)
    except TimeoutError:
        raise ssl.SSLError from None


def _authorization(reply: Reply, login: Login, method: str, target: str) -> str:
    if digests := _digests(reply):
        return _digest(digests[0], login, method, target)
    return "Basic " + b64encode(f"{login.user}:{login.password}".encode()).decode()


def _digests(reply: Reply) -> list[dict[str, str]]:
    challenges = (str(c).partition(" ") for c in reply.headers.get_all("WWW-Authenticate", []))
    return [
        parse_keqv_list([pair for pair in parse_http_list(fields) if pair.partition("=")[2]])
        for scheme, _, fields in challenges
        if scheme.lower() == "digest"
    ]


def _algorithm(challenge: dict[str, str]) -> str:
    return challenge.get("algorithm", "MD5").upper()


def _digest(challenge: dict[str, str], login: Login, method: str, target: str) -> str:
    """RFC 7616. The libraries' versions sign only a path, and RTSP signs the whole URL."""
    algorithm = "sha256" if _algorithm(challenge).startswith("SHA-256") else "md5"

    def hash_of(*parts: str) -> str:
        return hashlib.new(algorithm, ":".join(parts).encode()).hexdigest()

    realm, nonce = challenge.get("realm", ""), challenge.get("nonce", "")
    quoted = {"username": login.user, "realm": realm, "nonce": nonce, "uri": target}
    quoted |= {"opaque": challenge["opaque"]} if "opaque" in challenge else {}
    bare = [f"algorithm={challenge['algorithm']}"] if "algorithm" in challenge else []
    salt = [nonce]
    if "qop" in challenge:
        quoted["cnonce"] = secrets.token_hex(8)
        bare += ["qop=auth", "nc=00000001"]
        salt += ["00000001", quoted["cnonce"], "auth"]
    secret = hash_of(login.user, realm, login.password)
    if _algorithm(challenge).endswith("-SESS"):
        secret = hash_of(secret, nonce, quoted.get("cnonce", ""))
    quoted["response"] = hash_of(secret, *salt, hash_of(method, target))
    return "Digest " + ", ".join([*(f'{key}="{value}"' for key, value in quoted.items()), *bare])
