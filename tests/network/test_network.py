"""A protocol that is not GFS, on the same network."""

from dataclasses import FrozenInstanceError

import pytest

from mrlab.network.faults import Rule
from mrlab.network.links import CONGESTION_WASTE, LINK_RATE
from mrlab.network.messages import Message, Refusal, Request
from mrlab.network.network import Network
from mrlab.network.node import Node, Refused


class Size(Message):
    size: int


class WeighBytes(Request[Size]):
    data: bytes


class Scales(Node):
    def on_weigh_bytes(self, request, packet):
        if not request.data:
            raise Refused("empty", "there is nothing to weigh")
        self.reply(packet, Size(len(request.data)))


@pytest.fixture
def network():
    network = Network(0, lambda packet: {})
    Scales("scales", "shop", network)
    Node("buyer", "home", network)
    return network


def weigh(network, data=b"abc"):
    return network.clock.run(network.nodes["buyer"].ask("scales", WeighBytes(data)))


def test_a_request_gets_its_reply_or_a_refusal(network):
    assert weigh(network) == Size(3)
    assert weigh(network, b"") == Refusal("empty", "there is nothing to weigh")
    assert [event.details["label"] for event in network.clock.events] == ["weigh_bytes"] * 4


def test_a_receiver_cannot_change_what_the_sender_holds():
    with pytest.raises(FrozenInstanceError):
        Size(3).size = 4


def test_data_takes_its_time_on_a_link(network):
    weigh(network, bytes(int(LINK_RATE / 10)))
    assert network.clock.time == pytest.approx(0.1, abs=0.004)


def seconds_for(network, *transfers):
    """Until the last byte has arrived, when each (sender, receiver) sends a second's worth."""
    request, started = WeighBytes(bytes(int(LINK_RATE))), network.clock.time
    packets = [network.nodes[sender].tell(receiver, request) for sender, receiver in transfers]
    network.clock.run()
    return pytest.approx(max(packet.complete for packet in packets) - started, abs=0.004)


def test_congestion_slows_only_transfers_that_meet_on_the_way_into_a_machine(network):
    Scales("spare", "shop", network)
    into_one = [("buyer", "scales"), ("spare", "scales")]
    assert seconds_for(network, *into_one) == 2
    network.links.allow_congestion()
    assert seconds_for(network, *into_one) == 2 + CONGESTION_WASTE / 2
    assert seconds_for(network, ("buyer", "scales")) == 1  # the crowd has gone
    assert seconds_for(network, ("buyer", "scales"), ("buyer", "spare")) == 2


def test_faults_look_alike_to_the_asker_and_can_be_undone(network):
    silence = Refusal("timeout", "scales does not answer")
    network.crash("scales")
    assert weigh(network) == silence
    network.restart("scales")
    network.isolate("shop", None)
    assert weigh(network) == silence
    network.heal()
    network.rules.append(Rule(lambda packet: isinstance(packet.message, Size), times=1))
    assert weigh(network) == silence
    assert weigh(network) == Size(3)
