import pytest

import mrlab
from mrlab.cli import main
from tests.streaming.helpers import COUNTS, folder

START = ["streaming", "-input", "in.txt", "-output", "out"]


def test_hadoops_flags(capsys):
    words = (
        "streaming -Dmapred.reduce.tasks=1 -D mapred.textoutputformat.separator=, "
        "-files map.py,reduce.py#r -input in.txt -input in.* -output out "
        "-mapper map.py -reducer r -cmdenv LC_ALL=C --trace trace.json --workers 2"
    )
    assert main(words.split()) == 0
    expected = "".join(f"{word},{2 * int(n)}\n" for word, n in sorted(COUNTS.items())).encode()
    assert folder("out") == {"_SUCCESS": b"", "part-00000": expected}
    assert "map_input_records" in capsys.readouterr().err
    assert mrlab.Trace.load("trace.json").attempts


@pytest.mark.parametrize(
    "extra", ["-archives a.zip", "-libjars a.jar", "-io typedbytes", "-output again", "-bogus"]
)
def test_other_flags_are_refused_by_name(extra, capsys):
    with pytest.raises(SystemExit):
        main(START + extra.split())
    assert extra.split()[0] in capsys.readouterr().err.splitlines()[-1]
