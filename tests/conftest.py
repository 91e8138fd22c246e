"""Rules for every test: no skips in CI, no errors in the log, and none of the user's settings."""

import logging
import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.tiers import need_real_data

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_configure():
    for name in list(os.environ):
        if name.upper().startswith("PLATEWATCH_") and name != "PLATEWATCH_TEST_DATA":
            del os.environ[name]


@pytest.fixture(scope="session")
def real_data():
    """The labelled folder."""
    return need_real_data()


@pytest.fixture(autouse=True)
def _fail_on_logged_errors(request, caplog):
    yield
    records = [*caplog.get_records("setup"), *caplog.get_records("call"), *caplog.records]
    errors = [record.getMessage() for record in records if record.levelno >= logging.ERROR]
    if errors and not request.node.get_closest_marker("logs_errors"):
        pytest.fail(f"errors were logged: {errors}", pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_skips_in_ci((yield))


def _fail_skips_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report
