import pytest

from tests.streaming.helpers import LECTURE, SCRIPTS, script


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A student's folder: three scripts with no run bit, and the lecture's eight lines."""
    monkeypatch.chdir(tmp_path)
    for name, code in SCRIPTS.items():
        script(name, code)
    (tmp_path / "in.txt").write_bytes(LECTURE.encode())
    return tmp_path
