"""Hashing passwords, and slowing those who guess them."""

import time
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv6Address, IPv6Network

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from platewatch.app.accounts.identity import AccountError, folded

MIN_PASSWORD_LENGTH = 10
MAX_PASSWORD_LENGTH = 200
FORGET_AFTER_S = 3600
MAX_REMEMBERED = 30_000

_HASHER = PasswordHasher()


def hash_password(password: str) -> str:
    if not MIN_PASSWORD_LENGTH <= len(password) <= MAX_PASSWORD_LENGTH:
        limits = f"{MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH}"
        raise AccountError(f"a password has {limits} characters")
    return _HASHER.hash(_bytes_of(password))


def is_password(offered: str, password_hash: str | None) -> bool:
    """With no hash it takes as long, so that its time does not tell which names exist."""
    if password_hash is None:
        _HASHER.hash(_bytes_of(offered))
        return False
    try:
        return _HASHER.verify(password_hash, _bytes_of(offered))
    except VerificationError:
        return False


def _bytes_of(password: str) -> bytes:
    """Keyboards differ in how they compose an accented letter."""
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")


@dataclass(frozen=True, slots=True)
class _Tally:
    """What wrong guesses are counted against: a name, an address, or the two together."""

    name: str | None
    network: str | None
    free_guesses: int
    longest_wait_s: int


class Throttle:
    """After a few wrong guesses, each further one doubles the wait for the next."""

    def __init__(self, now_s: Callable[[], float] = time.monotonic) -> None:
        self._now_s = now_s
        self._guesses: dict[_Tally, tuple[int, float]] = {}
        self._has_signed_in: set[tuple[str, str]] = set()

    def attempt(self, name: str, address: str) -> float:
        """The seconds to wait. At 0 it counts as wrong at once, so parallel tries gain nothing."""
        tallies, now_s = self._tallies(name, address), self._now_s()
        if (wait_s := max(self._free_at_s(tally) for tally in tallies) - now_s) > 0:
            return wait_s
        for tally in tallies:
            count, last_s = self._guesses.pop(tally, (0, now_s))
            self._guesses[tally] = 1 + (count if now_s - last_s < FORGET_AFTER_S else 0), now_s
        while len(self._guesses) > MAX_REMEMBERED:
            del self._guesses[next(iter(self._guesses))]
        return 0

    def succeeded(self, name: str, address: str) -> None:
        """Guesses at other names stay counted, or one's own password would clear them."""
        own, *shared = self._tallies(name, address)
        own_count, _ = self._guesses.pop(own, (1, 0))
        for tally in shared:
            count, last_s = self._guesses.pop(tally, (0, 0))
            if count > own_count:
                self._guesses[tally] = count - own_count, last_s
        self._has_signed_in.add((folded(name), _network(address)))

    def _tallies(self, name: str, address: str) -> list[_Tally]:
        name, network = folded(name), _network(address)
        tallies = [_Tally(name, network, 5, 900), _Tally(None, network, 20, 60)]
        # Strangers who guess from many places can't lock a user out of their usual one.
        if (name, network) not in self._has_signed_in:
            tallies.append(_Tally(name, None, 20, 60))
        return tallies

    def _free_at_s(self, tally: _Tally) -> float:
        count, last_s = self._guesses.get(tally, (0, 0))
        if count < tally.free_guesses:
            return 0
        return last_s + min(1 << min(count - tally.free_guesses, 16), tally.longest_wait_s)


def _network(address: str) -> str:
    """One machine may use any address of an IPv6 network."""
    with suppress(ValueError):
        parsed = IPv6Address(address)
        return str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))
    return address
