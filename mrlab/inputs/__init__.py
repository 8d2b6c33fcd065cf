"""Everything that can be a job's input, and how each is cut into splits for the map tasks."""

from mrlab.inputs.convert import named
from mrlab.inputs.parts import read_parts
from mrlab.inputs.readers import read_csv, read_jsonl, read_text
from mrlab.inputs.source import Source

__all__ = ["Source", "named", "read_csv", "read_jsonl", "read_parts", "read_text"]
