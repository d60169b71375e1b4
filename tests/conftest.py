import os

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where every tool is meant to be installed, a skip would hide that one is not."""
    report = yield
    if (
        report.skipped
        and os.environ.get("SYNTHAUDIO_SKIP_NOTHING")
        and "CPU" not in str(report.longrepr)
    ):
        report.outcome = "failed"
    return report
