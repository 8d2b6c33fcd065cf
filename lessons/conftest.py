"""For instructors: makes `pytest --nbval` check the lessons. Students can ignore this file."""

from pathlib import Path

import pytest
from nbval.plugin import IPyNbFile, get_sanitize_patterns

collect_ignore = ["homework"]  # its tests are meant to fail until a student has done the work

# Tables, figures and widgets each have a plain-text form too, and that is what is compared.
PICTURES = ("text/html", "image/svg+xml", "application/vnd.plotly.v1+json")


def pytest_configure(config: pytest.Config) -> None:
    if not config.option.nbval_kernel_name:
        config.option.nbval_current_env = True


def pytest_collectstart(collector: pytest.Collector) -> None:
    if isinstance(collector, IPyNbFile):
        rules = Path(__file__).with_name("nbval.cfg").read_text(encoding="utf-8")
        collector.sanitize_patterns.update(get_sanitize_patterns(rules))
        collector.skip_compare += PICTURES
