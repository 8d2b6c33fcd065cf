import gc

import pytest
from hypothesis import HealthCheck, settings

import mrlab
from tests.notebook import Notebook

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "freezes: needs to see that a process is suspended")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for cell in (item for item in items if item.path.suffix == ".ipynb"):
        cell.add_marker(pytest.mark.xdist_group(cell.path.stem))  # a lesson needs one kernel


def pytest_collection_finish():
    gc.freeze()  # or each search for cycles would go through every test and library again


@pytest.fixture
def three_workers():
    with mrlab.Cluster(workers=3) as cluster:
        yield cluster


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    with Notebook(tmp_path / "course", monkeypatch) as opened:
        yield opened


@pytest.fixture
def large(monkeypatch):
    """Treat every run as one that is too large to keep its records."""
    monkeypatch.setattr("mrlab.engine.execution.KEEP_BYTES", 0)
