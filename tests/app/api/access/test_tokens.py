import logging
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewatch.app.api.access.roles import COOKIE_LIFETIME_S, Role, Tokens
from platewatch.app.errors import UsageError
from platewatch.app.settings.load import load_settings
from platewatch.app.settings.server import ServerSettings

TOKENS = Tokens({Role.ADMIN: "first", Role.VIEWER: "second"})


def test_loopback_needs_no_token(tmp_path):
    assert not Tokens.of(ServerSettings(), tmp_path / "token", on_loopback=True).required
    assert not (tmp_path / "token").exists()


def test_another_address_gets_a_private_token_that_lasts(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    path = tmp_path / "token"
    first, second = (Tokens.of(ServerSettings(), path, on_loopback=False) for _ in range(2))
    token = path.read_text().strip()
    assert first.role_of_token(token) == second.role_of_token(token) == Role.ADMIN
    assert len(token) >= 40
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert str(path) in caplog.text
    assert token not in caplog.text + repr(first)


def test_a_read_token_alone_does_not_leave_the_rest_open(tmp_path):
    tokens = Tokens.of(ServerSettings(read_token="r"), tmp_path / "token", on_loopback=True)
    assert set(tokens.by_role) == {Role.ADMIN, Role.VIEWER}


def test_a_cookie_ends_with_its_time_or_its_token():
    cookie = TOKENS.cookie(Role.VIEWER, now_s=0)
    assert TOKENS.role_of_cookie(cookie, COOKIE_LIFETIME_S - 1) == Role.VIEWER
    assert TOKENS.role_of_cookie(cookie, COOKIE_LIFETIME_S) is None
    assert TOKENS.role_of_cookie(f"9{cookie}", 0) is None
    assert Tokens({Role.VIEWER: "changed"}).role_of_cookie(cookie, 0) is None


@given(st.text())
def test_no_other_text_signs_in(text):
    assert TOKENS.role_of_cookie(text, 0) is None
    assert TOKENS.role_of_token(f"{text}!") is None


@pytest.mark.parametrize(
    "options", [{"token": "my marker"}, {"token": ""}, {"token": "marker", "read_token": "marker"}]
)
def test_an_unusable_token_is_refused_without_being_shown(options):
    with pytest.raises(UsageError, match="token") as refused:
        load_settings(**options)
    assert "marker" not in str(refused.value)
