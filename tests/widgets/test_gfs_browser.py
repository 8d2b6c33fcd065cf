import pytest
from playwright.sync_api import expect

from mrlab import gfs
from mrlab.widgets import Gfs
from tests.widgets.browser import seek, text_faults

pytestmark = pytest.mark.xdist_group("browser")


def drawn_bytes(widget):
    return widget.evaluate(
        """root => Object.fromEntries([...root.querySelectorAll(".holder")].map((holder) => [
            holder.dataset.node,
            [...holder.querySelectorAll(".bytes")].map((text) => text.textContent).join(""),
        ]))"""
    )


def as_drawn(replicas):
    return {name: data.decode().replace("\0", "·") for name, data in replicas.items()}


def act(widget, name):
    edition = widget.get_attribute("data-edition")
    widget.get_by_role("button", name=name, exact=True).click()
    expect(widget).not_to_have_attribute("data-edition", edition)
    seek(widget, "end")


def test_a_student_appends_rewinds_drops_crashes_and_waits_in_jupyterlab(lab):
    widget = lab.show("shown = mrlab.widgets.Gfs(mrlab.gfs.FileSystem(chunk_size=16)); shown")
    widget.get_by_label("Bytes", exact=True).fill("<b>A")
    act(widget, "Append")
    assert list(drawn_bytes(widget).values()) == ["<b>A"] * 3

    while widget.locator(".step.now .badge").text_content() != "4":
        widget.get_by_label("Step back").click()
    act(widget, "Drop next message")
    real = lab.value("{n: x.decode() for n, x in shown.fs.chunks('/file')[0].replicas.items()}")
    assert drawn_bytes(widget) == as_drawn({name: text.encode() for name, text in real.items()})
    assert sorted(drawn_bytes(widget).values()) == ["<b>A<b>A", "<b>A<b>A", "····<b>A"]
    assert [widget.locator(f".span.{kind}").count() for kind in ("hole", "duplicate")] == [1, 2]
    assert widget.locator(".region text").all_text_contents() == ["≠ inconsistent", "✓ defined"]

    primary = lab.value("shown.fs.chunks('/file')[0].primary")
    assert widget.locator(".head.primary").get_attribute("data-node") == primary
    widget.get_by_role("combobox", name="Server").select_option(primary)
    act(widget, "Crash server")
    assert widget.locator(".head.down").get_attribute("data-node") == primary
    assert widget.locator("[data-node=master] .timer").count() == 1  # it outlives its holder
    act(widget, "Let the lease run out")
    assert widget.locator(".timer").count() == 0
    act(widget, "Restart server")
    assert widget.locator(".head.down").count() == 0
    act(widget, "Undo")
    assert widget.locator(".head.down").count() == 1

    widget.get_by_label("Bytes", exact=True).fill("far too long")
    act(widget, "Append")
    expect(widget.locator(".gfs-notice")).to_contain_text("a quarter of a chunk")


def test_each_step_draws_the_message_and_the_bytes_of_a_fork_at_that_step(saved):
    fs = gfs.scenario("replicas_differ")
    replay = Gfs(fs)
    widget = saved(replay)
    assert widget.locator(".gfs-controls").count() == 0
    for place, moment in enumerate(replay._moments):
        message = moment.cause.details
        if message.get("step") not in (4, 5, 7):
            continue
        seek(widget, place)
        drawn = (
            widget.locator(".row")
            .last.locator(".arrow")
            .evaluate(
                "arrow => [arrow.dataset.from, arrow.dataset.to, arrow.lastChild.textContent,"
                " arrow.classList.contains('lost')]"
            )
        )
        ends = [message["sender"], message["receiver"]]
        assert drawn == [*ends, str(message["step"]), message["dropped"]]
        then = fs.fork(at=message["at"]).chunks("/file")[0]
        assert drawn_bytes(widget) == as_drawn(then.replicas)
    assert widget.locator(".region").count() == len(fs.regions("/file"))


def test_the_lease_timer_runs_down_between_messages(saved):
    replay = Gfs(gfs.scenario("lease"))
    end = next(n for n, moment in enumerate(replay._moments) if moment.cause.kind == "lease_end")
    widget = saved(replay)
    seek(widget, end - 1)
    assert widget.locator(".timer").text_content() == "lease 60 s"
    seek(widget, end - 1 + 0.225)
    assert widget.locator(".timer").text_content() == "lease 30 s"
    seek(widget, end)
    assert widget.locator(".timer").count() == 0
    seek(widget, "end")
    assert "primary · v2" in widget.locator(".head.primary").text_content()


@pytest.mark.parametrize("name", ["padding", "without_lease_wait", "hot_chunk", "lost_chunk"])
def test_no_text_overlaps_or_is_clipped(saved, name):
    replay = Gfs(gfs.scenario(name).trace)
    widget = saved(replay, dark=True)
    for place in range(len(replay._moments) - 1, 0, -8):
        seek(widget, place)
        assert text_faults(widget) == []


def test_paths_and_bytes_stay_text(saved):
    fs = gfs.FileSystem(chunk_size=64)
    client = fs.client()
    client.create("/</script><img src=x>")
    client.append("/</script><img src=x>", b"</script><img>")
    widget = saved(Gfs(fs))
    seek(widget, "end")
    assert list(drawn_bytes(widget).values()) == ["</script><img>"] * 3
    expect(widget.locator(".mr-caption")).to_contain_text("/</script><img src=x>")
    assert widget.locator("img, script").count() == 0


def test_a_shorter_history_can_arrive_while_the_longer_one_plays(lab):
    widget = lab.show("shown = mrlab.widgets.Gfs(mrlab.gfs.FileSystem(chunk_size=16)); shown")
    act(widget, "Append")
    edition = widget.get_attribute("data-edition")
    seek(widget, 3)
    widget.get_by_label("Speed").select_option("0.25")
    widget.get_by_role("button", name="Play", exact=True).click()
    lab.run("shown._receive({'action': 'undo'})")  # as a second view of the widget would
    expect(widget.locator(".mr-counter")).to_have_text("0 / 0", timeout=20_000)
    assert widget.get_attribute("data-edition") != edition
