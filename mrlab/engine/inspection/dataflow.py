"""A run as a graph: splits to map tasks to reduce tasks to output files."""

import networkx

from mrlab.display import Table, plural
from mrlab.engine.execution import Execution
from mrlab.engine.inspection import summary
from mrlab.engine.inspection.records import ROWS_SHOWN
from mrlab.outputs.folder import part_name


class Dataflow(networkx.DiGraph):
    def __repr__(self) -> str:
        return f"<Dataflow graph: {plural(len(self), 'node')}, {plural(len(self.edges), 'edge')}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        edges = list(self.edges(data="records"))
        more = f"{len(edges) - ROWS_SHOWN:,} more in .edges. " if len(edges) > ROWS_SHOWN else ""
        note = f"{more}It is a networkx.DiGraph."
        return Table(repr(self)[1:-1], ["from", "to", "records"], edges[:ROWS_SHOWN], note).html()


def dataflow(execution: Execution) -> networkx.DiGraph:
    graph = Dataflow(name=execution.job.name)
    for m, row in enumerate(summary.matrix(execution)):
        split, report = execution.splits[m], execution.maps.get(m)
        graph.add_node(f"split-{m}", kind="split", layer=0, label=split.label)
        graph.add_node(f"map-{m}", kind="map", layer=1)
        records = report.counts["map_input_records"] if report else split.records
        graph.add_edge(f"split-{m}", f"map-{m}", records=records)
        graph.add_edges_from(
            (f"map-{m}", f"reduce-{r}", {"records": n}) for r, n in enumerate(row) if n
        )
    graph.add_nodes_from((f"reduce-{r}" for r in range(execution.reduces)), kind="reduce", layer=2)
    writer = "reduce" if execution.reduces else "map"
    for index, written in sorted(execution.writers.items()):
        graph.add_node(part_name(index), kind="output", layer=3 if execution.reduces else 2)
        graph.add_edge(f"{writer}-{index}", part_name(index), records=written.outputs)
    return graph
