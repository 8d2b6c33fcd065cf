"""Run lessons and store their outputs: `python -m tests.lessons.store lessons/03-*.ipynb`."""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
# A stored widget has no kernel behind it. Without this entry, viewers show its still picture.
LIVE_WIDGET = "application/vnd.jupyter.widget-view+json"


def store(path):
    notebook = nbformat.read(path, 4)
    options = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
    NotebookClient(notebook, timeout=300, **options).execute(cwd=path.parent)
    notebook.metadata = nbformat.from_dict(METADATA)
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        if cell.cell_type == "code":
            if cell.source.startswith("Predict("):  # its code would give the answer away
                cell.metadata["jupyter"] = {"source_hidden": True}
            # On a slow machine, a job's progress bar leaves an empty output behind.
            cell.outputs = [output for output in cell.outputs if output.get("data") != {}]
            for output in cell.outputs:
                output.get("data", {}).pop(LIVE_WIDGET, None)
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        store(Path(name))
