"""Where Jupyter opens on Binder. postBuild installs this file."""

from pathlib import Path

c = get_config()  # noqa: F821 (Jupyter supplies it)
c.ServerApp.root_dir = str(Path.home() / "course")
c.ContentsManager.hide_globs = ["exercises", "__pycache__"]
# Which of these is read depends on the command that starts the image.
for app in (c.ServerApp, c.LabApp, c.JupyterNotebookApp):
    app.default_url = "/lab/tree/00-start-here.ipynb"
