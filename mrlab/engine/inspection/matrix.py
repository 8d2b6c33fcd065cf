"""The shuffle's matrix: a list of lists that shows itself as a table."""

from mrlab.display import Table
from mrlab.engine.inspection.records import ROWS_SHOWN

COLUMNS_SHOWN = 12


class Matrix(list[list[int]]):
    """A row for each map task, and a column for each reducer."""

    def _table(self, title: str, note: str = "") -> Table:
        width = len(self[0])
        shown = range(min(width, COLUMNS_SHOWN))
        rows = [
            (f"map-{m}", *(row[r] for r in shown), sum(row))
            for m, row in enumerate(self[:ROWS_SHOWN])
        ]
        rows.append(("all", *(sum(row[r] for row in self) for r in shown), sum(map(sum, self))))
        if width > COLUMNS_SHOWN or len(self) > ROWS_SHOWN:
            note = f"Only a corner of the {len(self):,} by {width:,} matrix is shown. {note}"
        return Table(title, ["from \\ to", *(f"reduce-{r}" for r in shown), "all"], rows, note)

    def _repr_html_(self) -> str:
        return self._table("Records shuffled").html()
