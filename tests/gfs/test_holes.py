"""A write past the end of a file leaves a hole, which reads as zeros."""

import random

import pytest

from tests.gfs.helpers import PATH, cluster


def test_a_hole_can_be_written_after_a_snapshot():
    fs, client = cluster(chunk_size=8)
    client.write(PATH, 43, b"end")
    client.snapshot(PATH, "/copy")
    client.write(PATH, 8, b"new")
    assert client.read(PATH) == bytes(8) + b"new" + bytes(32) + b"end"
    assert client.read("/copy") == bytes(43) + b"end"
    assert not fs.violations()


def test_a_reader_that_has_seen_a_hole_sees_it_filled():
    fs, writer = cluster(chunk_size=8)
    writer.write(PATH, 43, b"end")
    reader = fs.client()
    assert reader.read(PATH, 8, 3) == bytes(3)
    writer.write(PATH, 8, b"new")
    assert reader.read(PATH, 8, 3) == b"new"


def put(model, offset, data):
    model.extend(bytes(max(0, offset - len(model))))
    model[offset : offset + len(data)] = data


@pytest.mark.parametrize("seed", range(25))
def test_files_and_snapshots_behave_as_plain_byte_arrays(seed):
    rng = random.Random(seed)
    fs, client = cluster(chunk_size=8, seed=seed)
    models = {PATH: bytearray()}
    for step in range(16):
        path = rng.choice(sorted(models))
        data = bytes(rng.choices(b"abcdef", k=rng.randint(1, 12)))
        match rng.choice(["write"] * 4 + ["snapshot"] * 2 + ["append", "delete", "wait", "crash"]):
            case "write":
                offset = rng.randrange(70)
                client.write(path, offset, data)
                put(models[path], offset, data)
            case "append":
                offset = client.append(path, data[:2])
                assert offset >= len(models[path])
                put(models[path], offset, data[:2])
            case "snapshot":
                client.snapshot(path, f"/copy-{step}")
                models[f"/copy-{step}"] = models[path].copy()
            case "delete" if len(models) > 1:
                client.delete(path)
                del models[path]
            case "wait":
                fs.advance(70)
            case "crash":
                fs.crash("master")
                fs.restart("master")
        assert {path: client.read(path) for path in models} == models
    assert not fs.violations()
