import pytest
from cli.conftest import cli  # noqa: F401
from distributed import LocalCluster


@pytest.fixture(scope="session")
def cluster():
    """Two worker processes on loopback. A worker that dies is started again."""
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
