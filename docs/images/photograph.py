"""Makes the pictures in this folder, from real runs in JupyterLab. It needs the dev extra."""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.widgets.browser import Lab, jupyter_server, launch_chromium, seek

HERE = Path(__file__).parent
LARGEST = 150_000  # bytes

JOB = """
    from mrlab import faults, gfs, plots
    from mrlab.widgets import Census, ControlRoom, Gfs, Practice, Predict, Shuffle

    def mapper(key, line):
        for word in line.lower().split():
            yield word, 1

    def reducer(word, counts):
        yield word, sum(counts)

    job = mrlab.Job(mapper, reducer, combiner=reducer, partitions=3, name="word count")
    lines = ["the cat saw the dog", "the dog ran", "a fox saw a cat", "the fox ran",
             "a dog saw a fox", "the cat ran"]
    run = mrlab.run(job, lines, splits=3)
    speeches = mrlab.datasets.speeches()
"""


def picture(element: Locator) -> Image.Image:
    element.page.mouse.move(0, 0)
    return Image.open(io.BytesIO(element.screenshot(animations="disabled"))).convert("RGB")


def save(name: str, first: Image.Image, **options: object) -> None:
    first.save(HERE / name, optimize=True, **options)
    size = (HERE / name).stat().st_size
    print(f"{name}: {size:,} bytes")
    assert size <= LARGEST, f"{name} is too heavy"


def photograph(name: str, element: Locator) -> None:
    save(f"{name}.png", picture(element).quantize(256, kmeans=1))


def step_of(widget: Locator, chapter: str) -> int:
    return int(widget.locator(".mr-chapter", has_text=chapter).first.get_attribute("data-step"))


def shuffle(lab: Lab) -> None:
    widget = lab.show("Shuffle(run)")
    frames = []
    for chapter in ["Input", "Partition", "Barrier", "Shuffle", "Group", None]:
        seek(widget, step_of(widget, chapter) if chapter else "end")
        frames.append(picture(widget))
    # One palette for all the frames, so that each holds only what has changed.
    palette = frames[-2].quantize(255, kmeans=1)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    save("shuffle.gif", first, save_all=True, append_images=rest, duration=2200, loop=0)
    photograph("shuffle", widget)
    widget.get_by_label("Follow").select_option(label="'the'")
    photograph("shuffle-follow", widget)


def big_shuffle(lab: Lab) -> None:
    widget = lab.show("Shuffle(mrlab.run(job, speeches, splits=4))")
    seek(widget, "end")
    photograph("shuffle-speeches", widget)


def census(lab: Lab) -> None:
    widget = lab.show("Census(sick=0.2, slow=0.1, backups=True)")
    seek(widget, 7)
    photograph("census", widget)


def control_room(lab: Lab) -> None:
    widget = lab.show("""
        cluster = mrlab.Cluster(workers=3)
        live = mrlab.start(job, speeches, cluster=cluster, splits=12, pause_after="map-7")
        ControlRoom(live.wait())
    """)
    widget.get_by_label("Kill worker-1").click()
    widget.locator("[data-worker=worker-1][data-condition=dead]").wait_for()
    photograph("control-room", widget)
    lab.run("live.cancel(); cluster.close()")


def file_system(lab: Lab) -> None:
    widget = lab.show("Gfs(gfs.scenario('replicas_differ'))")
    seek(widget, "end")
    photograph("gfs", widget)


def predict(lab: Lab) -> None:
    widget = lab.show("Predict.reducer(run, 'fox')")
    widget.get_by_label("reduce-1").check()
    widget.get_by_role("button", name="Check").click()
    widget.get_by_role("button", name="Ask again").wait_for()
    photograph("predict", widget)


def practice(lab: Lab) -> None:
    lab.page.set_viewport_size({"width": 1100, "height": 1600})
    widget = lab.show("Practice('pairs_shuffled', seed=3)")
    widget.get_by_role("radio").nth(1).check()
    widget.get_by_role("button", name="Check").click()
    seek(widget, step_of(widget, "Barrier"))
    photograph("practice", widget)
    lab.page.set_viewport_size({"width": 1100, "height": 900})


def timeline(lab: Lab) -> None:
    lab.run("""
        killed = mrlab.run(job, speeches, splits=8, faults=[faults.Kill(during="reduce-1")])
        plots.timeline(killed)
    """)
    figure = lab.page.locator(".js-plotly-plot")
    figure.locator(".gtitle").wait_for()
    photograph("timeline", figure)


def main() -> None:
    themes = {
        "Light": [shuffle, census, control_room, file_system, predict, practice, timeline],
        "Dark": [big_shuffle],
    }
    with (
        sync_playwright() as playwright,
        tempfile.TemporaryDirectory() as folder,
        jupyter_server(Path(folder)) as (address, token),
    ):
        lab = Lab(launch_chromium(playwright), Path(folder), address, token)
        lab.page.set_viewport_size({"width": 1100, "height": 900})
        lab.run(JOB)
        for theme, scenes in themes.items():
            lab.theme(theme)
            for scene in scenes:
                lab.clear()
                scene(lab)


if __name__ == "__main__":
    main()
