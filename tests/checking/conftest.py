import pytest


@pytest.fixture(autouse=True)
def compiled_once(monkeypatch, tmp_path_factory):
    """Each check starts two Pythons. Let them share compiled code, wherever tests are run."""
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.getbasetemp() / "compiled"))
