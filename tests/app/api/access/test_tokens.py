import logging
import stat
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewatch.app.accounts.identity import ADMIN_TOKEN
from platewatch.app.api.access.callers import Tokens
from platewatch.app.errors import UsageError
from platewatch.app.settings.load import load_settings
from platewatch.app.settings.server import ServerSettings


def test_loopback_needs_no_token(tmp_path):
    assert not Tokens.of(ServerSettings(), tmp_path / "token", on_loopback=True).by_name
    assert not (tmp_path / "token").exists()


def test_another_address_gets_a_private_token_that_lasts(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    path = tmp_path / "token"
    first, second = (Tokens.of(ServerSettings(), path, on_loopback=False) for _ in range(2))
    token = path.read_text().strip()
    assert first.find(token).caller == second.find(token).caller == ADMIN_TOKEN
    assert len(token) >= 40
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert str(path) in caplog.text
    assert token not in caplog.text + repr(first)


def test_a_read_token_alone_does_not_leave_the_rest_open(tmp_path):
    tokens = Tokens.of(ServerSettings(read_token="r"), tmp_path / "token", on_loopback=True)
    assert set(tokens.by_name) == {"token", "read_token"}


@given(st.text(st.characters()))
def test_no_other_text_is_a_token(text):
    tokens = Tokens.of(ServerSettings(token="first"), Path("unused"), on_loopback=True)
    assert tokens.find(f"{text}!") is None


@pytest.mark.parametrize(
    "options", [{"token": "my marker"}, {"token": ""}, {"token": "marker", "read_token": "marker"}]
)
def test_an_unusable_token_is_refused_without_being_shown(options):
    with pytest.raises(UsageError, match="token") as refused:
        load_settings(**options)
    assert "marker" not in str(refused.value)
