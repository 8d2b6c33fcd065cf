"""Driving a real JupyterLab, and looking at what a widget has drawn."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from importlib.resources import files
from textwrap import dedent

import nbformat
import psutil

AXE = files("axe_playwright_python") / "axe.min.js"
PATIENCE = 120  # seconds; only a failing test waits this long

_SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false"},
}
KERNEL_IS_IDLE = """name => {
    const panel = window.jupyterapp?.shell.currentWidget;
    return panel?.context?.path === name && panel.context.isReady
        && panel.sessionContext.session?.kernel?.status === "idle";
}"""
_RUN_CELL = """async code => {
    const notebook = jupyterapp.shell.currentWidget.content;
    const metadata = { trusted: true };
    notebook.model.sharedModel.addCell({ cell_type: "code", source: code, metadata });
    notebook.activeCellIndex = notebook.widgets.length - 1;
    const cell = notebook.activeCell;
    await jupyterapp.commands.execute("notebook:run-cell");
    return cell.model.outputs.toJSON();
}"""
_CLEAR = """() => {
    const cells = jupyterapp.shell.currentWidget.content.model.sharedModel;
    cells.deleteCellRange(1, cells.cells.length);
}"""
_TEXT_FAULTS = """root => {
    const seen = (node) =>
        node.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    const texts = [...root.querySelectorAll("svg text")]
        .filter((node) => node.firstChild && seen(node))
        .map((node) => [node.firstChild.textContent, node.getBoundingClientRect(),
                        node.ownerSVGElement.getBoundingClientRect()]);
    const faults = [];
    texts.forEach(([text, a, frame], i) => {
        if (a.left < frame.left - 1 || a.right > frame.right + 1
            || a.top < frame.top - 1 || a.bottom > frame.bottom + 1)
            faults.push(`clipped: ${text}`);
        for (const [other, b] of texts.slice(i + 1)) {
            const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
            const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
            // A line's box is taller than its letters.
            if (across > 1 && down > 0.25 * Math.min(a.height, b.height))
                faults.push(`overlap: ${text} / ${other}`);
        }
    });
    if (root.scrollWidth > root.clientWidth + 1) faults.push("wider than its frame");
    return faults;
}"""

_SMALLEST_TEXT = """root => {
    const sizes = [];
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const [text, node] = [walker.currentNode.data.trim(), walker.currentNode.parentElement];
        if (!text || node.matches("title, style, option")) continue;
        if (!node.checkVisibility({ opacityProperty: true })) continue;
        const zoom = node.getScreenCTM?.().a ?? 1;
        if (zoom) sizes.push([parseFloat(getComputedStyle(node).fontSize) * zoom, text]);
    }
    return sizes.reduce((a, b) => (b[0] < a[0] ? b : a));
}"""
_OUT_OF_VIEW = """(root, parts) => {
    root.scrollIntoView({ block: "start" });
    const notebook = root.closest(".jp-WindowedPanel-outer")?.getBoundingClientRect();
    const view = (!document.fullscreenElement && notebook)
        || { top: 0, left: 0, bottom: innerHeight, right: innerWidth };
    return [...root.querySelectorAll(parts)].filter((part) => {
        const { top, left, bottom, right, height } = part.getBoundingClientRect();
        return height && (top < view.top - 1 || left < view.left - 1
            || bottom > view.bottom + 1 || right > view.right + 1);
    }).map((part) => part.className);
}"""


def launch_chromium(playwright):
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "The widget tests need chromium on PATH. On Debian: apt-get install chromium"
    return playwright.chromium.launch(executable_path=path)


def watch(page, home):
    """A list that gathers the page's errors, and its requests for anything not under `home`."""
    problems = []

    def on_request(request):
        if not request.url.startswith((home, "data:", "blob:")):
            problems.append(f"outside request: {request.url}")

    page.set_default_timeout(PATIENCE * 1000)
    page.on("request", on_request)
    page.on("pageerror", lambda error: problems.append(f"uncaught: {error}"))
    page.on("console", lambda line: line.type == "error" and problems.append(line.text))
    return problems


def seek(widget, position):
    """Drag the scrubber to a step's number, or part of the way to one, or to "end"."""
    widget.get_by_label("Position").evaluate(
        """(slider, to) => {
            slider.value = to === "end" ? slider.max : to;
            slider.dispatchEvent(new Event("input"));
        }""",
        position,
    )


def text_faults(widget):
    """The SVG text that overlaps other text, or runs out of its picture."""
    return widget.evaluate(_TEXT_FAULTS)


def settle(widget):
    """Wait until the widget has fitted itself to a change in the window."""
    widget.evaluate("""async () => {
        for (let n = 0; n < 3; n++) await new Promise(requestAnimationFrame);
    }""")


def fit_faults(widget, also=""):
    """Text under 11 px, and whichever of picture, caption, player and notices is out of view."""
    settle(widget)
    size, text = widget.evaluate(_SMALLEST_TEXT)
    parts = ".mr-head, .mr-stage, .attributes, .mr-caption, .mr-bar, .mr-notice, .predict" + also
    unseen = [f"out of view: {name}" for name in widget.evaluate(_OUT_OF_VIEW, parts)]
    return [f"{size:.1f} px: {text}"] * (size < 10.99) + unseen + text_faults(widget)


def axe_faults(widget):
    """What axe-core finds that is serious or critical."""
    if not widget.page.evaluate("Boolean(window.axe)"):
        widget.page.evaluate(AXE.read_text(encoding="utf-8") + "; null")
    found = widget.evaluate("root => axe.run(root, { resultTypes: ['violations'] })")
    return [
        f"{rule['id']}: {node['html'][:120]}"
        for rule in found["violations"]
        if rule["impact"] in ("serious", "critical")
        for node in rule["nodes"]
    ]


@contextmanager
def jupyter_server(folder):
    """Start JupyterLab on `folder`, with settings of its own. Gives its address and token."""
    own = {
        name: str(folder / f".{name.lower()}")
        for name in [
            *["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"],
            *["JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR"],
        ]
    }
    for plugin, settings in _SETTINGS.items():
        path = folder / f".jupyterlab_settings_dir/@jupyterlab/{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    token = secrets.token_hex(16)
    command = [
        *[sys.executable, "-m", "jupyterlab", "--no-browser", "--ip=127.0.0.1", "--port=0"],
        *["--allow-root", "--expose-app-in-browser", f"--IdentityProvider.token={token}"],
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        "--LanguageServerManager.autodetect=False",
    ]
    log = folder / ".log"
    with log.open("w") as output:
        server = psutil.Popen(
            command, cwd=folder, env=os.environ | own, stdout=output, stderr=subprocess.STDOUT
        )
    try:
        yield f"http://127.0.0.1:{_port(server, log)}/", token
    finally:
        for process in [*server.children(recursive=True), server]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


def _port(server, log):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        for connection in server.net_connections():
            if connection.status == psutil.CONN_LISTEN:
                return connection.laddr.port
        time.sleep(0.05)
    raise AssertionError(f"JupyterLab did not start:\n{log.read_text()}")


class Lab:
    """One notebook open in JupyterLab. Its kernel lives on from test to test."""

    def __init__(self, browser, folder, address, token):
        self.folder = folder
        self.page = browser.new_page(viewport={"width": 1280, "height": 1100})
        self.problems = watch(self.page, address)
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = nbformat.v4.new_notebook(
            cells=[nbformat.v4.new_code_cell()], metadata={"kernelspec": kernel}
        )
        nbformat.write(notebook, folder / "test.ipynb")
        self.open(address, token)
        self.page.evaluate("jupyterapp.shell.collapseLeft()")
        self.run("import json, mrlab, mrlab.widgets")

    def open(self, address, token, name="test.ipynb"):
        self.page.goto(f"{address}lab/tree/{name}?token={token}")
        self.page.wait_for_function(KERNEL_IS_IDLE, arg=name)

    def run(self, code):
        """Run `code` in a new cell, and give the cell's outputs. An exception fails the test."""
        outputs = self.page.evaluate(_RUN_CELL, dedent(code).strip())
        for output in outputs:
            assert output["output_type"] != "error", "\n".join(output["traceback"])
        return outputs

    def show(self, code):
        """Run a cell that ends in a widget, and give a locator for that widget."""
        self.run(code)
        cell = self.page.locator(".jp-Notebook:visible .jp-CodeCell")
        widget = cell.nth(cell.count() - 1).locator(".mrlab").first
        widget.wait_for()
        return widget

    def value(self, expression):
        """What a Python expression comes to in the kernel, by way of JSON."""
        outputs = self.run(f"print(json.dumps({expression}))")
        return json.loads("".join("".join(output["text"]) for output in outputs))

    def theme(self, name):
        """Change to the "Light" or the "Dark" theme."""
        theme = f"JupyterLab {name}"
        if self.page.evaluate("document.body.dataset.jpThemeName") != theme:
            self.command("apputils:change-theme", theme=theme)
            self.page.wait_for_selector(f'body[data-jp-theme-name="{theme}"]', state="attached")
            self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args); }",
            [name, arguments],
        )

    def clear(self):
        self.page.evaluate(_CLEAR)
        self.page.emulate_media(reduced_motion="no-preference")
