"""What a real `mrlab lab` serves."""

import json
import os
import re
import secrets
import subprocess
import time
import urllib.request

import psutil

from mrlab.course.passes import record_pass
from tests.grading.helpers import command
from tests.lessons.course import NOTEBOOKS, first_release


def _is_listening(server):
    return any(one.status == psutil.CONN_LISTEN for one in server.net_connections())


def test_it_opens_the_lesson_to_go_on_with_and_shows_only_lessons(tmp_path):
    folder, token = first_release(tmp_path / "course"), secrets.token_hex(16)
    record_pass(folder, "lesson09", "requests")
    own = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"]
    server = psutil.Popen(
        command("lab", folder, "--no-browser", "--port", 0),
        env=os.environ | dict.fromkeys(own, str(tmp_path / "jupyter")) | {"JUPYTER_TOKEN": token},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )

    def get(address):
        request = urllib.request.Request(address, headers={"Authorization": f"token {token}"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return reply.read().decode()

    try:
        links = (re.search(r"(http://127\.0\.0\.1:\d+/)(lab[^?]*)", line) for line in server.stdout)
        link = next(filter(None, links))
        while server.poll() is None and not _is_listening(server):  # it prints the link first
            time.sleep(0.05)
        page, listing = get(link[0]), json.loads(get(f"{link[1]}api/contents"))
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()
        server.communicate()
    assert link[2] == f"lab/tree/{NOTEBOOKS[9].name}"
    settings = json.loads(re.search(r'(?s)id="jupyter-config-data"[^>]*>(.*?)</script>', page)[1])
    assert "@jupyterlab/apputils-extension:announcements" in settings["disabledExtensions"]
    shown = sorted(file["name"] for file in listing["content"])
    assert shown == [*(path.name for path in NOTEBOOKS), "homework"]
