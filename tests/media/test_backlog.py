from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from doorward.media.backlog import STALE_SECONDS, Arrival, Backlog, Break, Shed

RATE, INTERVAL = 25, 50


def arrival(number, interval=INTERVAL):
    packet = SimpleNamespace(number=number, is_keyframe=number % interval == 0)
    return Arrival(None, packet, number / RATE)


def drained(backlog):
    return list(iter(lambda: backlog.take(), None))


def numbers(items):
    return [item.packet.number for item in items if isinstance(item, Arrival)]


def test_a_short_wait_loses_nothing():
    backlog = Backlog()
    for number in range(15):
        backlog.add(arrival(number))
    backlog.end("gone")
    items = drained(backlog)
    assert numbers(items) == list(range(15))
    assert items[15:] == [Break("gone")]


def test_a_stalled_decoder_comes_back_to_the_newest_keyframe_alone():
    backlog = Backlog()
    for number in range(10_040):
        backlog.add(arrival(number))
    items = drained(backlog)
    assert numbers(items) == [10_000]
    assert len(items) <= 3


@given(interval=st.sampled_from([1, 5, INTERVAL]), takes=st.lists(st.integers(0, 2), min_size=150))
def test_whatever_is_taken_is_fresh_decodable_and_accounted_for(interval, takes):
    backlog, items = Backlog(), []
    for now, count in enumerate(takes):
        backlog.add(arrival(now, interval))
        taken = [item for _ in range(count if now % 90 > 40 else 0) if (item := backlog.take())]
        for number in numbers(taken):
            allowance = interval if number % interval == 0 else 0
            assert now - number <= STALE_SECONDS * RATE + allowance
        items += taken
    backlog.add(arrival(len(takes), interval=1))
    items += drained(backlog)
    previous = None
    for item in items:
        if isinstance(item, Arrival):
            assert item.packet.is_keyframe or item.packet.number == previous + 1
        previous = item.packet.number if isinstance(item, Arrival) else None
    shed = sum(item.packets for item in items if isinstance(item, Shed))
    assert len(numbers(items)) + shed == len(takes) + 1
