import pytest

from platewatch.app.accounts.passwords import FORGET_AFTER_S, Throttle, hash_password, is_password


class Guesser:
    """Guesses as fast as it is allowed to, by a clock of its own."""

    def __init__(self):
        self.now_s = 1000.0
        self.throttle = Throttle(lambda: self.now_s)

    def guesses_in_a_day(self, name_and_address):
        count, end_s = 0, self.now_s + 86_400
        while self.now_s < end_s:
            wait_s = self.throttle.attempt(*name_and_address(count))
            self.now_s += wait_s
            count += not wait_s
        return count


def test_a_password_is_kept_as_a_salted_argon2id_hash():
    hashed = hash_password("correct horse")
    assert hashed.startswith("$argon2id$v=19$m=65536,")
    assert is_password("correct horse", hashed)
    assert not is_password("correct horse\ud800", hashed)


@pytest.mark.parametrize(
    ("name_and_address", "most"),
    [
        (lambda n: ("ann", "192.0.2.1"), 110),
        (lambda n: (" ANN" if n % 2 else "ann", f"2001:db8::{n:x}"), 110),
        (lambda n: (f"user {n}", "192.0.2.1"), 1470),
        (lambda n: ("ann", f"2001:db8:{n:x}::1"), 1470),
    ],
)
def test_guessing_is_slowed_however_it_is_spread(name_and_address, most):
    assert most - 10 < Guesser().guesses_in_a_day(name_and_address) <= most


def test_strangers_cannot_lock_a_user_out_of_their_usual_place():
    throttle = Guesser().throttle
    throttle.succeeded("ann", "192.0.2.1")
    waits_s = [throttle.attempt("ann", f"198.51.100.{n}") for n in range(30)]
    assert waits_s[-1] > 0
    assert throttle.attempt("ann", "192.0.2.1") == 0


def test_ones_own_password_does_not_clear_guesses_at_others():
    guesser = Guesser()
    for n in range(20):
        assert guesser.throttle.attempt("me", "192.0.2.1") == 0
        guesser.throttle.succeeded("me", "192.0.2.1")
        assert guesser.throttle.attempt(f"user {n}", "192.0.2.1") == 0
    assert guesser.throttle.attempt("another", "192.0.2.1") > 0
    guesser.now_s += FORGET_AFTER_S
    assert [guesser.throttle.attempt("another", "192.0.2.1") for _ in range(6)] == [0] * 5 + [1]
