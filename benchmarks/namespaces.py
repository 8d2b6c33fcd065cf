"""A department's cluster on one Linux machine: three hosts, each a network namespace with its own
/tmp, and one worker killed in mid-job. It needs root and iproute2, and touches no other network.
"""

import os
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, suppress

import psutil

import mrlab

HOSTS = {"head": "10.77.0.1", "left": "10.77.0.2", "right": "10.77.0.3"}
SCHEDULER = f"tcp://{HOSTS['head']}:8786"
QUIET = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def main() -> None:
    with ExitStack() as stack:
        wire_up(stack)
        start(stack, "head", "-m", "dask", "scheduler", "--host", HOSTS["head"], *QUIET)
        worker = ["-m", "dask", "worker", SCHEDULER, "--nthreads", "1", "--no-nanny", *QUIET]
        start(stack, "left", *worker, "--name", "left", "--host", HOSTS["left"])
        victim = start(stack, "right", *worker, "--name", "right", "--host", HOSTS["right"])
        sys.exit(
            start(stack, "head", os.path.abspath(__file__), str(victim.pid), errors=None).wait()
        )


def student(victim: int) -> None:
    speeches, job = mrlab.datasets.speeches(), mrlab.Job(words, total)
    with mrlab.Cluster.connect(SCHEDULER) as cluster:
        for _ in range(600):
            if len(cluster.workers) < 2:
                time.sleep(0.1)
        run = mrlab.start(job, speeches, splits=8, pause_after="map").wait()
        psutil.Process(victim).kill()
        counts = run.resume().to_dict()
        print(dict(Counter((each.worker, each.outcome) for each in run.trace.attempts)))
    assert counts == Counter(word for _, line in speeches for word in line.lower().split())
    print("The answer is right.")


def words(key, line):
    for word in line.lower().split():
        yield word, 1


def total(word, counts):
    yield word, sum(counts)


def wire_up(stack: ExitStack) -> None:
    for host in ["switch", *HOSTS]:
        ip(f"netns add {namespace(host)}")
        stack.callback(ip, f"netns delete {namespace(host)}")
    switch = f"-n {namespace('switch')}"
    ip(f"{switch} link add lan up type bridge")
    for host, address in HOSTS.items():
        ip(f"{switch} link add {host} type veth peer name eth0 netns {namespace(host)}")
        ip(f"{switch} link set dev {host} master lan up")
        for command in [f"address add {address}/24 dev eth0", "link set eth0 up", "link set lo up"]:
            ip(f"-n {namespace(host)} {command}")


def start(stack: ExitStack, host: str, *arguments: str, errors=subprocess.DEVNULL):
    own_disk = ["sh", "-c", 'mount -t tmpfs tmpfs /tmp && cd /tmp && exec "$@"', "sh"]
    command = ["ip", "netns", "exec", namespace(host), *own_disk, sys.executable, *arguments]
    program = psutil.Popen(command, stderr=errors)
    stack.callback(stop, program)
    return program


def stop(program) -> None:
    with suppress(psutil.NoSuchProcess):
        program.kill()
    program.wait()


def ip(command: str) -> None:
    subprocess.run(["ip", *command.split()], check=True)


def namespace(host: str) -> str:
    return f"mrlab-{os.getpid()}-{host}"


if __name__ == "__main__":
    student(int(sys.argv[1])) if sys.argv[1:] else main()
