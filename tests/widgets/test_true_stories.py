"""Random settings and actions: what a caption or a label claims, the trace or `fs` must say too.

The widgets read a trace's events. The oracles here read its attempts, or ask a file system.
"""

import random
import re
from collections import Counter
from xml.etree import ElementTree

import pytest

import mrlab
from mrlab import gfs
from mrlab.simulation import Machines, Outage, Workload, simulate
from mrlab.trace import Event
from mrlab.widgets import Census, ControlRoom, Gfs, Shuffle
from mrlab.widgets.census.captions import desk_times
from mrlab.widgets.control_room.story import JobStory
from mrlab.widgets.shuffle import wording
from tests.jobs import total, words
from tests.widgets.shuffle_runs import trace_of
from tests.widgets.test_gfs import press
from tests.widgets.test_shuffle import on_show, says

pytestmark = pytest.mark.xdist_group("browser")  # to share the runs with the browser tests

ROUNDS = range(12)


def figure(pattern, caption):
    found = re.search(pattern, caption)
    return found and int(found[1].replace(",", ""))


def complete(trace, kind, time):
    """The fewest and the most tasks that can be complete at a time, when events share it."""

    def count(past):
        held = (a for a in trace.attempts if a.outcome in ("committed", "output_lost"))
        held = (a for a in held if past(a.end) and not past(a.details.get("lost_at", 1e99)))
        return len({a.task for a in held if a.task.startswith(kind)})

    return sorted([count(lambda then: then < time), count(lambda then: then <= time)])


def random_census(chance):
    return Census(
        clerks=chance.choice([3, 8, 20, 100]),
        stack=chance.choice([40, 100, 500]),
        desks=chance.choice([1, 4, 12]),
        uneven=chance.choice([0, 0.2, 0.7]),
        slow=chance.choice([0, 0.1]),
        sick=chance.choice([0, 0.1, 0.3, 1]),
        backups=chance.random() < 0.5,
        forms=2_000,
        seed=chance.randrange(3),
    )


@pytest.mark.parametrize("seed", ROUNDS)
def test_a_census_says_what_its_trace_has(seed):
    for census in [random_census(random.Random(f"{seed} {n}")) for n in range(3)]:
        trace, stacks = census.trace, census.trace.about["maps"]
        story = JobStory(trace, marks=desk_times(census._office), brief=True)
        away = pieces = 0
        for step, told in zip(story.steps, census._scene["steps"], strict=True):
            caption = told["captions"][0]
            for pattern, kind in [
                (r"Stacks read by .*?: (\d+)", "map"),
                (r"finished by .*?: (\d+)", "reduce"),
            ]:
                if (claimed := figure(pattern, caption)) is not None:
                    fewest, most = complete(trace, kind, step.end)
                    assert fewest <= claimed <= most, caption
            if "must wait for the last" in caption or "comes back for another" in caption:
                assert figure(r": (\d+) of", caption) < stacks
            if "Every stack is read" in caption:
                assert complete(trace, "map", step.start)[1] == stacks
            away += ("finds that" in caption) + (figure(r"found away: (\d+)", caption) or 0)
            pieces += caption.count("The work on") + (figure(r"(\d+) pieces? of", caption) or 0)
            if "from that drawer" in caption:
                pieces += len(step.consequences["output_lost"])
            elif "drawer must be read again" in caption:
                pieces += figure(r"The (\d+) stacks in", caption) or 1
        outcomes = Counter(attempt.outcome for attempt in trace.attempts)
        assert away == sum(event.kind == "worker_down" for event in trace.events)
        assert pieces == outcomes["worker_lost"] + outcomes["output_lost"]
        assert figure(r"People: ([\d,]+)", caption) == sum(census.totals.values())


@pytest.mark.parametrize("seed", range(3))
def test_with_uneven_clerks_too_the_time_levels_off(seed):
    hours = [Census(clerks=n, forms=5_000, stack=100, seed=seed).hours for n in (50, 100, 1_000)]
    assert hours[0] == hours[1] == hours[2]


@pytest.mark.parametrize("seed", ROUNDS)
def test_a_control_room_says_what_its_trace_has(seed):
    chance = random.Random(seed)
    work = Workload(maps=chance.choice([6, 60, 200]), reduces=chance.choice([0, 3, 10]))
    outages = [Outage(at=chance.uniform(3, 60), machines=2, back_after=20) for _ in range(3)]
    trace = simulate(work, machines=Machines(chance.choice([8, 30])), faults=outages, seed=seed)
    away = 0
    for step, told in zip(JobStory(trace).steps, ControlRoom(trace)._scene["steps"], strict=True):
        caption = told["caption"]
        if (claimed := figure(r"Complete: (\d+) of", caption)) is not None:
            fewest, most = complete(trace, "map", step.end)
            assert fewest <= claimed <= most, caption
        if "take tasks from the queue" in caption:
            assert any(step.start <= attempt.start <= step.end for attempt in trace.attempts)
        away += bool(re.match(r"worker-\d+ is lost", caption))
        away += figure(r"in this step: (\d+) worker", caption) or 0
    assert away == sum(event.kind == "worker_down" for event in trace.events)
    assert figure(r"(\d+) attempts\.$", caption) == len(trace.attempts)


def test_slowed_ends_when_the_fault_does_even_in_a_pause():
    trace = simulate(Workload(maps=2, reduces=0), machines=2)
    del trace.events[3:]
    slow = {"worker": "worker-0", "condition": "slowed", "until": 22}
    trace.events += [Event(1, "job_paused", ""), Event(2, "by_hand", "", slow)]

    def last_word(now):
        return JobStory(trace, now=now).events[-1].details["condition"]

    assert (last_word(21), last_word(23)) == ("slowed", "up")
    trace.events.append(Event(3, "by_hand", "", {"worker": "worker-0", "condition": "frozen"}))
    assert last_word(23) == "frozen"


def drawn(scene, half, sheet=0):
    pieces = (scene["pieces"][n] for n in scene["steps"][-1]["drawn"][sheet][half])
    return ElementTree.fromstring(f"<g>{''.join(pieces)}</g>")


def having(picture, style):
    return [node for node in picture.iter() if style in node.get("class", "").split()]


def really_primary(fs, handle):
    """Those that would take a write now, by their own memory."""
    nodes = [fs._world.network.nodes[name] for name in fs.chunkservers]
    return {node.name for node in nodes if node.up and node.lease_on(handle)}


@pytest.mark.parametrize("seed", ROUNDS)
def test_whatever_is_pressed_the_gfs_picture_is_its_file_system(seed):
    chance = random.Random(seed)
    widget = Gfs(gfs.FileSystem(chunkservers=4, chunk_size=32))
    scene = press(widget, "append")
    widget._undone.clear()
    for _ in range(7):
        action = chance.choice(
            ["append", "append", "write", "drop", "crash", "restart", "expire", "run", "undo"]
        )
        moment = chance.choice([None, None, len(scene["steps"]) - chance.randrange(1, 6)])
        server = chance.choice([*widget.fs.chunkservers, *really_primary(widget.fs, 1)])
        scene = press(widget, action, moment=moment, server=server)
        fs = widget.fs
        if "still due" in scene["notice"] or "will be lost" in scene["notice"]:
            assert fs._world.network.rules
        if not fs.chunks("/file"):
            continue
        [chunk] = fs.chunks("/file")
        for sheet in (0, 1):
            heads = drawn(scene, "top", sheet)
            named = {s: {n.get("data-node") for n in having(heads, s)} for s in ("primary", "down")}
            assert named["primary"] == really_primary(fs, chunk.handle)
            assert named["down"] == {
                n for n in fs.chunkservers if not fs._world.network.nodes[n].up
            }
        defined = [(r.start, r.end) for r in fs.regions("/file") if r.label == "defined"]
        copies = [(r.start, r.end) for r in fs.regions("/file") if "a duplicate" in r.why]
        for holder in having(drawn(scene, "bottom"), "holder"):
            if (held := chunk.replicas.get(holder.get("data-node"))) is not None:
                letters = "".join(node.text for node in having(holder, "bytes"))
                assert letters == held.decode().replace("\0", "·")
                titles = [node[0].text for node in having(holder, "duplicate")]
                marked = [tuple(map(int, re.findall(r"\d+", title))) for title in titles]
                assert set(copies) <= set(marked)
                assert not any(a < end and start < b for a, b in marked for start, end in defined)


def test_the_duplicate_is_the_copy_whose_offset_was_not_returned():
    fs = gfs.scenario("duplicate")
    titles = [node[0].text for node in having(drawn(Gfs(fs)._scene, "bottom"), "duplicate")]
    assert titles == ["duplicate, earlier try, from 0 to 4"] * 3
    assert fs.regions("/file")[0].why.startswith("a duplicate")


def test_a_primary_that_restarts_has_forgotten_its_lease_which_is_then_seen_to_run_out():
    widget = Gfs(gfs.scenario("write"))
    primary = widget.fs.chunks("/file")[0].primary
    press(widget, "crash", server=primary)
    heads = drawn(press(widget, "restart", server=primary), "top")
    assert not having(heads, "primary")
    assert "forgot its lease" in heads.find(f"*[@data-node='{primary}']").itertext()
    assert "old lease 60 s" in heads.find("*[@data-node='master']").itertext()
    captions = [step["caption"] for step in press(widget, "expire")["steps"]]
    assert sum("before it crashed has run out" in caption for caption in captions) == 1


def test_a_dropped_message_is_due_only_until_it_is_lost():
    widget = Gfs(gfs.scenario("write"))
    press(widget, "drop")
    assert press(widget, "append")["notice"] == ""


@pytest.mark.parametrize("seed", range(4))
def test_a_shuffle_says_what_a_count_by_hand_does(seed):
    chance = random.Random(seed)
    lines = [" ".join(chance.choices("abcdefg", k=chance.randrange(1, 6))) for _ in range(6)]
    counts, partitions = Counter(" ".join(lines).split()), chance.randrange(1, 5)
    job = mrlab.Job(words, total, combiner=total if seed % 2 else None, partitions=partitions)
    scene = Shuffle(mrlab.run(job, lines, splits=chance.randrange(1, 4)))._scene
    for film in [films["mapreduce"] for films in (scene["films"], scene["short"]) if films]:
        told = " ".join([s["caption"] for s in film["steps"]] + [k["story"] for k in film["keys"]])
        assert figure(r"In all: (\d+) pairs", told) == counts.total()
        assert figure(r"together: (\d+) group", told) == figure(r"Done: (\d+)", told) == len(counts)
        for word, r in re.findall(r"'(\w)' (?:comes from [^.]*\. It )?goes to reduce-(\d)", told):
            assert int(r) == mrlab.partitioners.hash_partition(word, partitions)
        reduced = re.findall(r"\[([\d, ]+)\],? and emits \('(\w)', (\d+)\)", told)
        assert reduced
        for values, word, n in reduced:
            assert sum(map(int, values.split(", "))) == int(n) == counts[word]


def cards(name, kind):
    return says(on_show(Shuffle(trace_of(name))._scene["films"]["mapreduce"], kind))


def test_cards_keep_what_tells_them_apart():
    assert sorted(card[2:] for card in cards("means", "key")) == [f"EWR, {n}" for n in range(1, 5)]
    assert not [card for card in cards("means", "pair") if "…" in card]
    assert "EWR, 1, 30.02" in cards("means", "record")[0]  # in the order of the dict
    assert cards("long words", "record")[0] == "1 government of the people"
    for kind in ("pair", "key", "output"):
        assert any("government" in card for card in cards("long words", kind))


def test_texts_that_are_cut_stay_apart_and_no_word_is_broken():
    chance = random.Random(0)
    parts = ["chunkserver", "temperature", "2013-01-01", "New York City", "7", "12", "0.125"]
    for _ in range(300):
        width = wording.mono_width(" " * chance.randrange(9, 25)) + 0.5
        texts = tuple({", ".join(chance.choices(parts, k=2)) for _ in range(2)})
        texts += (texts[0] + ", 1", texts[0] + ", 2")
        cut = [wording.wrap(text, width, 1, texts)[0] for text in texts]
        assert len(set(cut)) == len(texts), (cut, texts)
        assert max(map(wording.mono_width, cut)) <= width
        for text in texts:
            first, *rest = wording.wrap(text, width, 2, texts)
            assert not rest or text.startswith(first + " ")
