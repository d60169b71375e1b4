import logging
import os
import shutil
import tempfile

import pytest


def pytest_sessionstart(session):
    """Give the run a disk cache of its own, which workers and subprocesses inherit."""
    config = session.config
    if hasattr(config, "workerinput"):
        return
    if hasattr(config, "cache"):
        folder = config.cache.mkdir("synthaudio") / "private"
    else:
        folder = tempfile.mkdtemp(prefix="synthaudio-")
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
    os.environ["SYNTHAUDIO_CACHE"] = str(folder)


@pytest.fixture(scope="session", autouse=True)
def compiled_runtime():
    """Compile the runtime first, so that no test finds the notice of that in its stderr."""
    from synthaudio.compiler.llvm import host
    from synthaudio.plan.machine import runtime_code

    logging.disable(logging.WARNING)
    try:
        runtime_code(host())
    finally:
        logging.disable(logging.NOTSET)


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
