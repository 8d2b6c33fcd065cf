import pytest

from tests.streaming.helpers import LECTURE, MAPPER, REDUCER


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A student's folder: two scripts with no run bit, and the lecture's eight lines."""
    monkeypatch.chdir(tmp_path)
    for name, text in {"map.sh": MAPPER, "reduce.sh": REDUCER, "in.txt": LECTURE}.items():
        (tmp_path / name).write_bytes(text.encode())
    return tmp_path
