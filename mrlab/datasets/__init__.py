"""Data to practise on. Each loader gives an input for `mrlab.run`, and needs no network.

Loop over one to see its pairs, or call `.to_frame()` to have it in pandas.
"""

from mrlab.datasets.census import census_forms
from mrlab.datasets.real import airports, cities, routes, speeches, weather

__all__ = ["airports", "census_forms", "cities", "routes", "speeches", "weather"]
