import re
import runpy
import subprocess
import sys
import zipfile
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_api_page_is_the_public_surface():
    built = runpy.run_path(str(ROOT / "docs" / "build_api.py"))["page"]()
    assert built == (ROOT / "docs" / "api.md").read_text("utf-8"), "run python docs/build_api.py"


def test_no_module_exports_a_name_that_is_not_on_the_api_page():
    documented = set(re.findall(r"\w+", (ROOT / "docs" / "api.md").read_text("utf-8")))
    for path in (ROOT / "mrlab").rglob("*.py"):
        if "__all__" in path.read_text("utf-8"):
            name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
            assert set(import_module(name).__all__) <= documented, name


def test_importing_mrlab_loads_nothing_heavy():
    code = "import sys, mrlab; mrlab.Job; print({'dask', 'pandas', 'simpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_only_a_plot_of_a_graph_loads_networkx():
    code = "import sys; from mrlab.plots import *; print('networkx' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_in_the_docs_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)[^)]*\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_wheel_runs_by_itself_with_its_data_and_lessons(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(tmp_path)]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert not [name for name in wheel.namelist() if "assignments" in name or ".pyc" in name]
        wheel.extractall(tmp_path)
    code = """
import mrlab, mrlab.cli
print(mrlab.__file__)
print(len(mrlab.run(mrlab.Job(lambda key, row: [(key, 1)]), mrlab.datasets.routes()).output))
mrlab.cli.main(["lab", "course", "--copy-only"])
"""
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.splitlines()[:2] == [str(tmp_path / "mrlab" / "__init__.py"), "5366"]
    assert len(list((tmp_path / "course").glob("*.ipynb"))) == 15
