"""Do the lessons' widgets fit a small laptop? It runs each lesson in JupyterLab, and looks.

At 1280 x 720 and 900 x 720, with the file browser open, in both themes: no text under 11 px, no
text on other text, the picture, caption, player and notices in view, and nothing serious from axe.
"""

import argparse
import shutil
import sys
import tempfile
from itertools import product
from pathlib import Path

from playwright.sync_api import Locator, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))
from mrlab.bundled import bundled
from tests.widgets import browser

WINDOWS = [{"width": 1280, "height": 720}, {"width": 900, "height": 720}]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", type=int, nargs="*", metavar="N", help="default: all")
    parser.add_argument("--pictures", type=Path, help="a folder to keep a screenshot of each in")
    parser.add_argument("--players", action="store_true", help="leave out the questions")
    args = parser.parse_args()
    views = faults = 0
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(bundled("lessons"), name, dirs_exist_ok=True))
        with browser.jupyter_server(folder) as server:
            lab = browser.Lab(browser.launch_chromium(playwright), folder, *server)
            for path in sorted(folder.glob("[0-9][0-9]-*.ipynb")):
                if int(path.name[:2]) in args.lessons or not args.lessons:
                    lab.open(*server, name=path.name)
                    for found in check(lab, path.name[:2], args):
                        views, faults = views + 1, faults + bool(found)
                    lab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
                    lab.command("docmanager:save")
                    lab.command("application:close-all")
    print(f"{views} views, {faults} with a fault")
    sys.exit(bool(faults))


def check(lab: browser.Lab, lesson: str, args: argparse.Namespace) -> list[list[str]]:
    lab.page.evaluate("jupyterapp.shell.expandLeft()")
    lab.page.emulate_media(reduced_motion="reduce")
    lab.command("notebook:run-all-cells")
    notebook = lab.page.locator(".jp-Notebook:visible")
    if errors := notebook.locator("[data-mime-type$=stderr]").all_inner_texts():
        sys.exit(f"Lesson {lesson} did not run:\n{errors[0]}")
    notebook.locator(".mrlab-output:not(:has(.mrlab))").first.wait_for(state="detached")
    results = []
    for theme, window in product(["Light", "Dark"], WINDOWS):
        lab.theme(theme)
        lab.page.set_viewport_size(window)
        for n, widget in enumerate(
            notebook.locator(".mrlab" + ":has(.mr-player)" * args.players).all()
        ):
            name = f"{lesson}-{n}-{window['width']}-{theme.lower()}"
            results.append(faults_of(widget))
            if results[-1]:
                print(name, *results[-1][:4], sep="\n    ", flush=True)
            if args.pictures:
                lab.page.screenshot(path=args.pictures / f"{name}.png")
    return results


def faults_of(widget: Locator) -> list[str]:
    faults = browser.fit_faults(widget)
    for slider in widget.get_by_label("Position").all():
        for share in (0.3, 1, 0.7):
            browser.seek(widget, round(share * float(slider.get_attribute("max") or 0)))
            faults += browser.fit_faults(widget)
    return list(dict.fromkeys(faults + browser.axe_faults(widget)))


if __name__ == "__main__":
    main()
