"""`validate()` finds its own notebook, though that has been renamed."""

import json
import os
import shutil
import subprocess
import sys
import urllib.request

import pytest
from jupyter_client import BlockingKernelClient

from mrlab.errors import InputError
from mrlab.grading.scoring.finding import this_notebook
from tests.grading.helpers import WORDS, answered, write

# Jupyter logs its address before it listens. This prints it after.
SERVER = """from jupyter_server.serverapp import ServerApp
app = ServerApp.instance()
app.initialize()
app.io_loop.add_callback(print, app.connection_url, flush=True)
app.start()
"""


@pytest.fixture
def desk(homework, tmp_path, monkeypatch):
    folder = shutil.copytree(homework.copy.parent, tmp_path / "desk")
    write(folder / "notes.ipynb", {"cells": []})
    monkeypatch.chdir(folder)
    monkeypatch.setenv("JPY_SESSION_NAME", "course/hw1.ipynb")
    return folder


def test_with_no_server_it_goes_by_what_the_notebook_was_and_what_has_run(
    homework, desk, monkeypatch
):
    (desk / "hw1.ipynb").rename(desk / "ada.ipynb")
    assert this_notebook().name == "ada.ipynb"
    write(desk / "second.ipynb", answered(homework.blank))
    with pytest.raises(InputError, match="Cannot tell"):
        this_notebook()
    typed = f"# mrlab answer: words (keep this line)\n{WORDS}"
    monkeypatch.setattr(sys.modules["__main__"], "In", ["", typed], raising=False)
    assert this_notebook().name == "second.ipynb"


def test_the_server_knows_the_new_name_even_if_the_old_one_is_taken(homework, desk, tmp_path):
    runtime = tmp_path / "runtime"
    folders = {f"JUPYTER_{name}_DIR": str(runtime) for name in ("RUNTIME", "CONFIG", "DATA")}
    options = ["--ip=127.0.0.1", "--port=0", "--allow-root", "--IdentityProvider.token=secret"]
    server = subprocess.Popen(
        [sys.executable, "-c", SERVER, "--ServerApp.jpserver_extensions={}", *options],
        env=os.environ | folders | {"PYTEST_CURRENT_TEST": ""},
        stdout=subprocess.PIPE,
    )

    def call(method, route, **body):
        headers = {"Authorization": "token secret"}
        request = urllib.request.Request(url + route, json.dumps(body).encode(), headers)
        request.method = method
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.load(reply)

    kernel, printed = BlockingKernelClient(), []
    try:
        url = server.stdout.readline().decode().strip()
        session = call("POST", "api/sessions", path="hw1.ipynb", name="hw1.ipynb", type="notebook")
        write(desk / "ada.ipynb", answered(homework.blank))
        call("PATCH", f"api/sessions/{session['id']}", path="ada.ipynb", name="ada.ipynb")
        kernel.load_connection_file(runtime / f"kernel-{session['kernel']['id']}.json")
        kernel.start_channels(hb=False)  # a heartbeat takes a slow start for a death
        kernel.wait_for_ready()
        code = "from mrlab import grading\nprint(grading.validate())"
        kernel.execute_interactive(code, output_hook=printed.append)
    finally:
        kernel.stop_channels()
        server.terminate()
        server.communicate()
    assert "ada.ipynb, as last saved: 30 / 30" in str([message["content"] for message in printed])
