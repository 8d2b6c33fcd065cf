"""Frames a second while widgets play in JupyterLab. It needs the dev extra, and chromium."""

import argparse
import statistics
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from playwright.sync_api import Locator, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.widgets.browser import Lab, jupyter_server, launch_chromium, seek

RUN = """
    lines = [f"the w{n % 977} w{n % 13}" for n in range(6_000)]
    job = mrlab.Job(lambda key, line: [(word, 1) for word in line.split()],
                    lambda word, ones: [(word, sum(ones))])
    run = mrlab.run(job, lines, splits=4)
"""
# A Shuffle moves only as many cards as can be read, so its own are multiplied here.
CARDS = """
    shuffle = mrlab.widgets.Shuffle(run)
    film = shuffle._scene["films"]["mapreduce"]
    step = [step["chapter"] for step in film["steps"]].index("Shuffle")
    cards = [sprite for sprite in film["sprites"] if sprite["kind"] == "fetched pair"]
    film["dots"] = []
    for n in range({records}):
        start, end = [200 + n * 7 % 120, 50 + n * 37 % 400], [520 + n * 11 % 120, 50 + n * 53 % 400]
        track = [[step - 1, *start, 1, 1], [step, *end, 1, 1]]
        film["sprites"].append(cards[n % len(cards)] | dict(track=track))
    shuffle.send_state()
    shuffle
"""
_WATCH = """async (root, seconds) => {
    const frame = () => new Promise(requestAnimationFrame);
    const pen = root.querySelector(".sky")?.getContext("2d");
    let stamped = 0;
    if (pen) {
        const stamp = pen.drawImage.bind(pen);
        pen.drawImage = (...image) => { stamped++; stamp(...image); };
    }
    const changes = new MutationObserver((found) => {
        moved.push(new Set(found.map((change) => change.target)).size + stamped);
        stamped = 0;
    });
    const [times, moved] = [[], []];
    changes.observe(root.querySelector(".mr-stage"), { subtree: true, attributes: true });
    changes.observe(root.querySelector(".mr-player"), { attributeFilter: ["data-position"] });
    root.querySelector("[aria-label=Play]").click();
    do times.push(await frame());
    while (times.at(-1) - times[0] < seconds * 1000);
    root.querySelector("[aria-label=Pause]")?.click();
    changes.disconnect();
    return [times, moved];
}"""


def measure(name: str, widget: Locator, chapter: str, seconds: float) -> None:
    """Play from the start of a chapter, and time every frame that the browser paints."""
    step = widget.locator(".mr-chapter", has_text=chapter).get_attribute("data-step")
    seek(widget, max(0, int(step) - 1))
    widget.scroll_into_view_if_needed()
    times, moved = widget.evaluate(_WATCH, seconds)
    gaps = [later - earlier for earlier, later in pairwise(times)]
    print(
        f"{name:<32}{1000 / statistics.mean(gaps):5.1f} fps, slowest frame {max(gaps):4.0f} ms, "
        f"{statistics.median(moved):4.0f} shapes changed in the median frame"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=300)
    records = parser.parse_args().records
    cases = [
        (f"Shuffle, {records} cards in flight", CARDS.format(records=records), "Shuffle"),
        ("Shuffle of 18,000 pairs", "mrlab.widgets.Shuffle(run)", "Shuffle"),
        ("Census of 12 clerks", "mrlab.widgets.Census()", "The forms"),
        ("Census of 10,000 clerks", "mrlab.widgets.Census(clerks=10_000, stack=10)", "The forms"),
        ("Gfs", "mrlab.widgets.Gfs(mrlab.gfs.scenario('duplicate'))", "append"),
    ]
    with (
        sync_playwright() as playwright,
        tempfile.TemporaryDirectory() as folder,
        jupyter_server(Path(folder)) as (address, token),
    ):
        lab = Lab(launch_chromium(playwright), Path(folder), address, token)
        lab.run(RUN)
        for name, code, chapter in cases:
            lab.clear()
            measure(name, lab.show(code), chapter, seconds=5)
    if lab.problems:
        sys.exit("\n".join(lab.problems))


if __name__ == "__main__":
    main()
