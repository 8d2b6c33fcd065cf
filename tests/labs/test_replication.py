"""The replication labs: their judges against other oracles, and what students' slips are told."""

import random
from itertools import permutations

import pytest

from mrlab import labs
from mrlab.labs.backups import Add, Get, Value
from mrlab.labs.checking import lab_of
from mrlab.labs.replication.backups import TextJudge
from mrlab.labs.schedule import AimedFault, Schedule
from mrlab.student import Broken
from mrlab.widgets import Gfs
from tests.labs import classes

LABS = ["backups", "bank", "mutations", "leases"]


def model(lab, *swaps):
    return classes.define(classes.swapped(classes.source_of(lab, "right_model"), *swaps))


def one_server_could_give(calls):
    """By brute force. An Add is a write and then a read, each at some time during the call."""
    adds = [call for call in calls if call["letter"]]
    for order in permutations(adds):
        text = "".join(call["letter"] for call in order)
        if not all(text.startswith(c["text"]) and c["letter"] in c["text"] for c in calls):
            continue
        steps = [(place, 0, call["begun"], call) for place, call in enumerate(order, start=1)]
        steps += [(len(call["text"]), 1, call["begun"], call) for call in calls]
        now, fits = 0, True
        for *_, call in sorted(steps, key=lambda step: step[:3]):
            now = max(now, call["begun"])
            fits &= now < call["ended"]
        if fits:
            return True
    return False


def test_the_text_judge_agrees_with_a_search_for_one_order():
    chance, verdicts = random.Random(0), []
    for _ in range(1500):
        judge, calls, letters, kept = TextJudge(), {}, "", True
        order = "".join(chance.sample("abc", 3)) if chance.random() < 0.3 else "abc"
        for time, client in enumerate(chance.sample("wwxxyyzz", 8)):
            if client not in calls:
                letter = "abc"[len(letters) : len(letters) + 1] * (chance.random() < 0.6)
                calls[client], letters = {"letter": letter, "begun": time}, letters + letter
                judge.asked(client, Add(1, letter) if letter else Get(1))
                continue
            text = order[: max(0, len(letters) - chance.choice([0, 0, 0, 1]))]
            text = chance.choice([text] * 20 + [text[::-1], text + text[:1]])
            calls[client] |= {"text": text, "ended": time}
            try:
                judge.answered(client, "server-0", Value(1, text), time)
            except Broken:
                kept = False
        assert kept == one_server_could_give(list(calls.values())), calls
        verdicts.append(kept)
    assert 300 < sum(verdicts) < 1200


@pytest.mark.parametrize("lab", LABS)
def test_any_fault_at_any_moment_is_fair_to_a_right_class(lab):
    """Shrinking can aim any kind of fault at any moment."""
    cls, chance = model(lab), random.Random(1)
    rules = lab_of(cls)
    for _ in range(10):
        drawn = rules.draw(rules.stages[-1].name, chance)
        faults = [
            AimedFault(kind, chance.choice(rules.faults[kind]), chance.randint(1, 2), 3)
            for kind in chance.choices(list(rules.faults), k=5)
        ]
        report = labs.replay(cls, str(Schedule(drawn.stage, drawn.seed, drawn.sizes, faults)))
        assert report.ok, report


ANSWER = "return copies + self.answers()"
COPY = "Send(backup, copy) for"
STORE = "Send(server, Store(self.offer))"
SLIPS = [
    ("backups", ANSWER, "return Value(1, '')", "does not say where the Value is to go"),
    ("backups", ANSWER, "return [copies]", "a list inside a list"),
    ("backups", ANSWER, "return client, Value(1, '')", "cannot act on 'client-0'"),
    ("backups", ANSWER, "return Send(Value(1, ''), client)", "begins with one machine's name"),
    ("backups", ANSWER, "return Send(client, Value)", "Value is a class"),
    ("backups", ANSWER, "return Send(client, self.text)", "is not a message"),
    ("backups", ANSWER, "return Send(client, Value('', 1))", "number must be a whole number"),
    ("backups", ANSWER, "return Send(client, Value(9, ''))", "no request with that number"),
    ("backups", ANSWER, "return Send(client, Ready(1))", 'has to go to "monitor"'),
    ("backups", ANSWER, "return self.nothing", "line 42, in on_get"),
    ("backups", COPY, "Send(self.name, copy) for", "to itself"),
    ("backups", COPY, "Send(backup.replace('-', ''), copy) for", "Did you mean 'server-1'?"),
    ("backups", "def on_copied", "def on_coppied", "def on_copied(self, sender, message, now)"),
    ("backups", "self.text, self.done)", "self.text, (n for n in ''))", "cannot be copied"),
    ("backups", "return self.answers() +", "return self.copy() +", "messages in a row"),
    ("mutations", "Written(change.push,", "Written(change.serial,", "push must be a str"),
    ("mutations", "Written(change.push,", "Written('mine',", "no client has asked it about"),
    ("mutations", "if change.padding else", "if change.push else", "Only an Append"),
    ("mutations", "not self.disk.apply(change)", "self.disk.apply(push)", "takes a Change"),
    ("mutations", "Send(secondary, change)", "Send(client, change)", "another chunkserver"),
    ("leases", STORE, "Send(server, RoundOver(1))", "Your own messages are for a Timer"),
    ("leases", STORE, "Send('master', Store(2))", "has to go to a chunkserver"),
    ("leases", "Timer(1, RoundOver(self.offer))", "Timer(RoundOver(1), 1)", "with its seconds"),
    ("leases", "self.log.commit(self.offer)", "self.log.commit(0)", "never a lower one"),
    ("leases", "self.log.commit(self.offer)", "self.log.version = 2", "Call log.commit(2)"),
    ("leases", "secondaries, self.expires)", "secondaries, 0)", "had already run out"),
    (
        "leases",
        "Send(client, self.found)",
        "Send(client, Found(2, self.primary, ()))",
        "Found must",
    ),
    ("leases", "self.primary, secondaries)", "self.primary, self.asked)", "a chunkserver twice"),
    ("leases", "return sorted(s for", "return sorted(s * 2 for", "a list of chunkservers' names"),
    (
        "leases",
        "return self.begin_round(self.stored()) if",
        "return [Timer(0, over)] * 2 if 1 or",
        "timers running",
    ),
]


@pytest.mark.parametrize(("lab", "old", "new", "said"), SLIPS)
def test_a_slip_is_named_with_its_cure(lab, old, new, said, monkeypatch):
    cls = model(lab, old, new)
    monkeypatch.setattr(lab_of(cls), "most_tries", 0)
    report = labs.check(cls, stages=["calm"])
    assert said in repr(report)
    assert report.trace.events[-1].kind == "broken"
    Gfs(report.trace)


def test_a_message_shares_no_memory_with_its_sender():
    meddles = "        return Send(primary, Copied", "        copy.done.clear()\n"
    cls = model("backups", meddles[0], meddles[1] + meddles[0])
    assert labs.check(cls, stages=["retries"]).ok


def test_a_server_that_keeps_its_text_in_the_class_is_told_so():
    cls = model(
        "backups",
        *("class Server:\n", "class Server:\n    done = {}\n"),
        *("        self.done = {}", "        "),
    )
    assert "Server.done" in repr(labs.check(cls))


def test_a_bank_server_with_new_names_earns_nothing_in_the_homework(monkeypatch):
    source = classes.source_of("bank", "right_model")
    for old, new in {
        "labs.bank import Balance": "labs.backups import Value as Balance",
        "on_deposit": "on_add",
        "on_enquiry": "on_get",
        "deposit.amount": "deposit.letter",
        "name, 0, 0": "name, '', 0",
    }.items():
        source = source.replace(old, new)
    cls = classes.define(source)
    monkeypatch.setattr(lab_of(cls), "most_tries", 0)
    for stage in lab_of(cls).stages:
        assert labs.check(cls, stages=[stage.name]).promise.startswith(("The ", "What a"))
