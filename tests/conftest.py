import math
import os
from pathlib import Path

import pytest
from commands import Cli
from hypothesis import HealthCheck, is_hypothesis_test, settings

from floodplane._engine import grid

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")

# Some tests limit the size of a process's files, and Python would leave its bytecode cut short.
if os.name == "posix":
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"


def pytest_addoption(parser):
    parser.addoption(
        "--example-share",
        type=float,
        default=1.0,
        help="multiply each property test's number of examples by this",
    )
    parser.addoption("--one-thread", action="store_true", help="run every call on one thread")


def pytest_configure(config):
    if config.option.one_thread:
        grid.MOST_THREADS, os.environ["OMP_NUM_THREADS"] = 1, "1"


def pytest_collection_modifyitems(config, items):
    # A test's own settings win over any profile, and Hypothesis has no public way to change them.
    for test in filter(is_hypothesis_test, {item.function for item in items}):
        own = test._hypothesis_internal_use_settings
        count = math.ceil(own.max_examples * config.option.example_share)
        test._hypothesis_internal_use_settings = settings(own, max_examples=count)


@pytest.fixture(scope="session")
def data():
    """The folder of real files with known answers, which is kept outside the project."""
    folder = os.environ.get("FLOODPLANE_TEST_DATA")
    if not folder:
        pytest.skip("FLOODPLANE_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Cli(capfd)


@pytest.fixture(scope="session")
def cluster():
    """Two worker processes on loopback. A worker that dies is started again."""
    from distributed import LocalCluster  # the core's tests also run without Dask

    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as started:
        yield started
