import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real files with known answers, which is kept outside the project."""
    folder = os.environ.get("FLOODPLANE_TEST_DATA")
    if not folder:
        pytest.skip("FLOODPLANE_TEST_DATA is not set")
    return Path(folder).resolve()
