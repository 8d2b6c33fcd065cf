"""Much Streaming homework is older than Python 3. This tells such a script by how it fails.

Its source would not do: where `python` is still Python 2, the script is right as it is.
"""

import os
import re

ADVICE = "That is Python 2, which ended in 2020. Change the script to Python 3."
_ALSO = "Also check each /, since 7 / 2 was 3 and is now 3.5: write // for the old meaning."
_NEW_NAMES = {
    "xrange": "range",
    "raw_input": "input",
    "unicode": "str",
    "basestring": "str",
    "unichr": "chr",
    "long": "int",
    "reduce": "functools.reduce",
    "reload": "importlib.reload",
    "iteritems": "items",
    "iterkeys": "keys",
    "itervalues": "values",
    "has_key": "`key in d`",
    "maxint": "maxsize",
    "maketrans": "str.maketrans",
    "letters": "ascii_letters",
    "izip": "zip",
    "imap": "map",
    "ifilter": "filter",
    "cPickle": "pickle",
    "StringIO": "io",
    "cStringIO": "io",
    "urllib2": "urllib.request",
    "urlparse": "urllib.parse",
    "HTMLParser": "html.parser",
}
_MISSING = re.compile(
    r"(?:NameError: name|has no attribute|No module named|cannot import name) '(\w+)'"
)
_OLD_WAYS = {
    r"Missing parentheses in call to 'print'": "Write print(x), with brackets.",
    r"for >>: 'builtin_function_or_method'": "Write print(x, file=sys.stderr).",
    r"exception types must be parenthesized": "Write `except ValueError as error:`.",
    r"parameters cannot be parenthesized": "Take a pair as one parameter, and unpack it inside.",
    r"'str' object has no attribute 'decode'": "Lines are text already, so leave out .decode().",
    r"keyword argument.*'cmp'|'cmp' is an invalid keyword": "Sort with key=, not cmp=.",
    r" <> .*\n.*\n\s*SyntaxError": "Write != for <>.",
}


def is_interpreter(program: str) -> bool:
    return re.fullmatch(r"(python|pypy)2(\.\d+)?", os.path.basename(program)) is not None


def hint(stderr: str) -> str:
    """What to tell the author of a script that failed in this way, if Python 2 explains it."""
    if found := re.search(r"(python2[.\d]*)\W+(command not found|not found|No such)", stderr):
        return f"It needs {found[1]}, which is not installed. {ADVICE}"
    cures = [cure for sign, cure in _OLD_WAYS.items() if re.search(sign, stderr)]
    missing = (name for name in _MISSING.findall(stderr) if name in _NEW_NAMES)
    cures += [f"In place of {name}, use {_NEW_NAMES[name]}." for name in missing]
    if not cures:
        return ""
    return f"This looks like a Python 2 script, and Python 3 ran it. {cures[0]} {_ALSO}"
