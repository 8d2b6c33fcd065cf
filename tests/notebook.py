"""A stand-in for a notebook: cells that share variables, and a folder of helper files."""

import sys
import textwrap


class Notebook(dict):
    def __init__(self, folder, monkeypatch):
        super().__init__(__name__="__main__")
        self.folder, self.monkeypatch = folder, monkeypatch
        folder.mkdir()
        monkeypatch.syspath_prepend(folder)
        monkeypatch.setattr(sys, "dont_write_bytecode", True)  # it would miss quick edits

    def run(self, cell):
        exec(textwrap.dedent(cell), self)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(textwrap.dedent(text))
        for finder in list(sys.path_importer_cache):
            if finder.startswith(str(self.folder)):
                del sys.path_importer_cache[finder]

    def modules(self):
        """The helper files that this process has imported."""
        return {
            name: module
            for name, module in list(sys.modules.items())
            if self._holds(getattr(module, "__dict__", {}).get("__spec__"))
        }

    def _holds(self, spec):
        places = [getattr(spec, "origin", ""), getattr(spec, "submodule_search_locations", "")]
        return str(self.folder) in str(places).replace("\\\\", "\\")  # as Windows paths are shown

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        for name in self.modules():
            del sys.modules[name]
