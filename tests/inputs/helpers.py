import pickle
from contextlib import suppress

import cloudpickle
import pytest


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def link(path, folder):
    with suppress(OSError):
        path.symlink_to(folder, target_is_directory=True)
    if not path.exists():
        pytest.skip("Links cannot be made here: Windows needs a privilege, and Wine 8 cannot.")


def as_on_a_worker(split):
    return pickle.loads(cloudpickle.dumps(split))


def read(source, splits=None):
    """The pairs as map tasks get them."""
    return [pair for split in source.split(splits) for pair in as_on_a_worker(split).read()]


def values(source, splits=None):
    return [value for _, value in read(source, splits)]


def read_skipping(source):
    """The good pairs, and (key, text, message) for each record that could not be read."""
    skipped = []

    def skip(key, text, error):
        skipped.append((key, text, str(error)))

    return [pair for split in source.split() for pair in split.read(skip)], skipped
