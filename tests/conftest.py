import pytest
from hypothesis import HealthCheck, settings

import mrlab

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def three_workers():
    with mrlab.Cluster(workers=3) as cluster:
        yield cluster
