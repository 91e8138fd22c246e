import platform
import sys

import pytest

import run


@pytest.mark.parametrize(
    ("version", "libc", "machine", "cause"),
    [
        ((3, 15, 0), "glibc", "x86_64", "this is CPython 3.15"),
        ((3, 12, 0), "musl", "x86_64", "musl Linux"),
        ((3, 12, 0), "glibc", "armv7l", "Linux armv7l"),
        ((3, 12, 0), "glibc", "aarch64", "network access"),
    ],
)
def test_a_failed_install_blames_the_network_only_where_there_are_wheels(
    monkeypatch, version, libc, machine, cause
):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", version)
        patch.setattr(platform, "system", lambda: "Linux")
        patch.setattr(platform, "libc_ver", lambda: (libc, ""))
        patch.setattr(platform, "machine", lambda: machine)
        message = run.why_install_failed()
    assert cause in message
