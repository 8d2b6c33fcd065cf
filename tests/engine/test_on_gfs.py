from functools import partial

import pytest

import mrlab
from mrlab import gfs
from mrlab.faults import Kill, KillCoordinator
from mrlab.inputs.convert import as_source
from mrlab.policies import NoBackups
from tests.jobs import COUNTS, LINES, WORD_COUNT, identity


def file_system(**options):
    fs = gfs.FileSystem(**{"chunkservers": 4, "chunk_size": 24, "replicas": 2} | options)
    fs.client().create("/in")
    fs.client("client-0").write("/in", 0, "".join(f"{line}\n" for line in LINES).encode())
    return fs


@pytest.fixture(scope="module")
def cluster():
    cluster = mrlab.Cluster(workers=4, racks=2)
    yield cluster
    cluster.close()


def test_splits_run_beside_their_chunks_and_output_commits_by_rename(cluster):
    fs = file_system()
    hosts = [
        {name.replace("chunkserver", "worker") for name in c.replicas} for c in fs.chunks("/in")
    ]
    options = {"cluster": cluster, "pause_after": "reduce-1", "backups": NoBackups()}
    run = mrlab.start(WORD_COUNT, fs.file("/in"), output=fs.file("/out"), **options).wait()
    assert fs.client().list("/out") == ["/out/part-00000", "/out/part-00001"]
    assert run.resume().wait().to_dict() == COUNTS
    maps = sorted((a for a in run.trace.attempts if "map" in a.task), key=lambda a: a.task)
    assert [a.worker in near for a, near in zip(maps, hosts, strict=True)] == [True] * 4
    assert run.counters["data_local_maps"] == 4
    assert fs.client().list("/out") == ["/out/_SUCCESS", *(f"/out/part-0000{r}" for r in range(4))]
    assert any("rename /out/_temporary/part-00000" in event.text for event in fs.trace.events)
    assert mrlab.run(mrlab.Job(identity), fs.file("/out"), cluster=cluster).output == run.output
    assert not fs.violations()
    with pytest.raises(mrlab.InputError, match="already exists"):
        mrlab.run(WORD_COUNT, fs.file("/in"), output=fs.file("/out"), cluster=cluster)
    assert len(fs.client().list("/out")) == 5


def test_a_split_with_no_worker_on_its_node_stays_in_its_rack(cluster):
    fs = file_system(replicas=1)
    [holder] = fs.chunks("/in")[0].replicas
    worker = holder.replace("chunkserver", "worker")
    cluster.kill(worker)
    run = mrlab.start(WORD_COUNT, fs.file("/in"), cluster=cluster, pause_after="map").wait()
    cluster.restart(worker)
    [attempt] = [a for a in run.trace.attempts if a.task == "map-0"]
    assert attempt.locality == "rack"
    assert run.counters["rack_local_maps"] >= 1


def test_killing_a_worker_takes_its_chunkserver(cluster):
    fs = file_system()
    run = mrlab.run(
        WORD_COUNT,
        fs.file("/in"),
        output=fs.file("/out"),
        cluster=cluster,
        faults=[Kill(after="map-1")],
    )
    victim = next(a.worker for a in run.trace.attempts if a.task == "map-1")
    assert victim.replace("worker", "chunkserver") not in fs.chunks("/in")[1].replicas
    assert dict(as_source(fs.file("/out"))) == COUNTS


def test_crashing_a_chunkserver_takes_its_worker_and_a_restart_brings_both_back(cluster):
    fs = file_system()
    run = mrlab.start(WORD_COUNT, fs.file("/in"), cluster=cluster, pause_after="map").wait()
    fs.crash("chunkserver-2")
    assert "worker-2" not in cluster.workers
    cluster.restart("worker-2")
    assert [e.kind for e in fs.trace.events if e.kind in ("crash", "restart")] == [
        "crash",
        "restart",
    ]
    assert run.resume().wait().to_dict() == COUNTS


def test_a_duplicated_append_inflates_a_count_until_records_carry_ids():
    counts = []
    for with_ids in (False, True):
        fs = gfs.FileSystem(chunk_size=160)
        client = fs.client()
        client.create("/log")
        append = (
            gfs.RecordWriter(client, "/log").append if with_ids else partial(client.append, "/log")
        )
        fs.drop(step=7)  # the first append's reply is lost, so it is sent again
        for line in LINES * 3:
            append(f"{line}\n".encode())
        counts.append(mrlab.run(WORD_COUNT, fs.file("/log")).to_dict())
    exact = {word: 3 * n for word, n in COUNTS.items()}
    assert counts == [exact | {"the": 10, "apple": 10}, exact]


def test_output_in_gfs_survives_the_coordinator(tmp_path):
    fs = file_system()
    options = {"output": fs.file("/out"), "checkpoint": tmp_path}
    with pytest.raises(mrlab.JobError):
        mrlab.run(WORD_COUNT, fs.file("/in"), faults=[KillCoordinator(after="reduce-1")], **options)
    assert len(mrlab.run(WORD_COUNT, fs.file("/in"), **options).trace.attempts) == 2
    assert dict(as_source(fs.file("/out"))) == COUNTS


def test_a_missing_or_lost_file_is_an_input_error():
    fs = file_system(replicas=1)
    with pytest.raises(mrlab.InputError, match="no such file"):
        mrlab.run(WORD_COUNT, fs.file("/nowhere"))
    fs.crash(*fs.chunks("/in")[0].replicas)
    with pytest.raises(mrlab.InputError, match="/in in GFS cannot be read"):
        mrlab.run(WORD_COUNT, fs.file("/in"))


@pytest.mark.parametrize(("pause", "partitions"), [("shuffle", 1), ("shuffle", 4), ("reduce", 4)])
def test_a_job_that_cannot_commit_into_gfs_says_that_it_failed(pause, partitions):
    fs = mrlab.gfs.FileSystem()
    job = mrlab.Job(WORD_COUNT.mapper, WORD_COUNT.reducer, partitions=partitions)
    run = mrlab.start(job, LINES, output=fs.file("/out"), pause_after=pause).wait()
    fs.crash("master")
    with pytest.raises(mrlab.InputError, match="cannot be committed"):
        run.resume().wait()
    assert [e.kind for e in run.trace.events if e.kind in ("done", "failed")] == ["failed"]
