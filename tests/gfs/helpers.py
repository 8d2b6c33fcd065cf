from mrlab import gfs

PATH = "/file"


def cluster(data=None, **options):
    """A file system of 16-byte chunks, and a client that has made PATH and written `data`."""
    fs = gfs.FileSystem(**{"chunk_size": 16, **options})
    client = fs.client()
    client.create(PATH)
    if data:
        client.write(PATH, 0, data)
    return fs, client


def events(fs, kind, since=0, **details):
    return [
        event
        for event in fs.trace.events
        if event.kind == kind
        and event.details["at"] >= since
        and all(event.details.get(name) == value for name, value in details.items())
    ]


def secondaries(fs, index=0):
    chunk = fs.chunks(PATH)[index]
    return [name for name in chunk.replicas if name != chunk.primary]


def contents(fs, index=0, path=PATH):
    return sorted(fs.chunks(path)[index].replicas.values())


def labels(fs):
    return [region[:3] for region in fs.regions(PATH)]


def step_until(fs, **details):
    """Step up to and including the first message with these details."""
    return next(event for event in iter(fs.step, None) if details.items() <= event.details.items())
