import logging
import os
import shutil
import signal
import tempfile
from collections import Counter

import pytest


def pytest_configure(config):
    """A bare `pytest` leaves out the slow tests. Name a file or a folder to run all that it has."""
    if config.args_source is pytest.Config.ArgsSource.TESTPATHS and not config.option.markexpr:
        config.option.markexpr = "not slow"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Of a test that is marked `sweep(n)`, only every nth case is quick."""
    cases = Counter()
    for item in items:
        if sweep := item.get_closest_marker("sweep"):
            if cases[item.function] % sweep.args[0]:
                item.add_marker("slow")
            cases[item.function] += 1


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


@pytest.fixture(scope="session", autouse=True)
def heeded_ctrl_c():
    """A script's background job starts with Ctrl-C ignored, which subprocesses would inherit."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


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
