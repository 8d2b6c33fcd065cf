import errno
import io
from pathlib import Path
from unittest import mock

import pytest

from mrlab import InputError
from mrlab.streaming.lines import Fields
from mrlab.streaming.text_output import TextOutput


class FullDisk(io.RawIOBase):
    def writable(self):
        return True

    def write(self, data):
        raise OSError(errno.ENOSPC, "No space left on device")


def test_a_full_disk_is_called_so():
    output = TextOutput("out", Fields(), lazy=False)
    output.open()
    full = mock.patch.object(Path, "open", return_value=io.BufferedWriter(FullDisk()))
    with full, pytest.raises(InputError, match="disk is full"):
        output.write("attempt", [("a", "1")])


@pytest.mark.parametrize("line", ["a", "a\tb", "a\tb\tc", "a\t", "a\tb\t", ""])
@pytest.mark.parametrize("fields", [Fields("\t", 1), Fields("\t", 2), Fields("\t", 3)])
def test_a_pair_is_read_back_as_the_program_gave_it(fields, line):
    output = TextOutput("out", fields, lazy=False)
    output.open()
    output.write("attempt", [fields.pair(line)])
    output.commit("attempt", 0)
    assert list(output.read(0)) == [fields.pair(line)]
