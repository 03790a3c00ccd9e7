"""One order of changes for all nodes: the order of a JetStream stream.

A node decides a change on its own copy, and publishes it on condition that it follows the last
one that this copy has. If another node was first, it makes that one's change and decides again.
"""

import hashlib
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from doorward.clock import Clock
from doorward.errors import DoorwardError
from doorward.service.cluster.broker import Broker, Message, Overtaken
from doorward.service.cluster.contact import ELECTION_SECONDS, Contact, CutOff, NoAnswer
from doorward.service.cluster.streams import (
    FORMAT,
    LIST_GREW,
    TURN_WANTED,
    Discarded,
    Founded,
    Noted,
    Published,
    Sealed,
    Stream,
    UnknownFormat,
    decode,
    encode,
)
from doorward.service.cluster.vault import Personal, Vault, owner_of
from doorward.store.changes import (
    Change,
    Ledger,
    Removal,
    SubjectErased,
    SubjectSaved,
    TokenCreated,
    removal,
)
from doorward.store.database import StorageFailed, new_id
from doorward.store.membership import Place
from doorward.store.store import Store

log = logging.getLogger(__name__)

GIVE_WAY_SECONDS = 0.05
SECOND_LOOK_SECONDS = 1  # A leader that has just been elected may lag for a moment.
_CHANGE, _REMOVAL = Stream.LIST.subject("change"), Stream.LIST.subject("removal")

Result = TypeVar("Result")


def place_of(message: Message) -> Place:
    return Place(message.position, hashlib.sha256(message.data).digest())


class SharedLedger(Ledger):
    def __init__(self, store: Store, broker: Broker, contact: Contact, clock: Clock) -> None:
        super().__init__()
        self.contact = contact
        self.place = store.membership.place("list")
        self.last = 0  # The stream's newest position, when it was last asked.
        self.merged = threading.Event()  # Set while the cluster has all that this copy has.
        self.erased: deque[str] = deque()  # Subjects whose events the broker may still hold.
        self.before_replay: Callable[[], None] = lambda: None
        self._store = store
        self._broker = broker
        self._clock = clock
        self._vault = Vault(broker, store.membership)
        self._deciding: int | None = None  # The thread whose turn it is.
        self._give_way_until = 0.0
        broker.listen(TURN_WANTED, self._give_way)
        self.on(Founded, self._founded)
        self.on(Noted, lambda change: store.audit.add(change.entries))
        self.on(Discarded, lambda change: None)

    def refresh(self) -> None:
        self.contact.check()
        self.contact.insist(self.catch_up)

    def turn(self, decide: Callable[[], Result]) -> Result:
        if self._deciding == threading.get_ident():
            return decide()
        self.contact.check()
        if not self.merged.wait(ELECTION_SECONDS):
            raise CutOff("This node is still joining its cluster: try again in a while.")
        return self.merging_turn(decide)

    def merging_turn(self, decide: Callable[[], Result]) -> Result:
        """Like `turn`, but it does not wait for `merged`."""
        with self.lock:
            time.sleep(max(self._give_way_until - self._clock.monotonic(), 0))
            while True:
                self.refresh()
                self._deciding = threading.get_ident()
                try:
                    return decide()
                except Overtaken:  # A node with a queue of changes would otherwise always win.
                    self._broker.ring(TURN_WANTED)
                finally:
                    self._deciding = None

    def commit(self, change: Change) -> None:
        published = change
        if isinstance(change, Personal):
            published = self.contact.insist(lambda: self._vault.deposit(change))
        subject = _REMOVAL if isinstance(change, Removal) else _CHANGE
        message = Message(self.place.position + 1, subject, encode(published))
        self.contact.insist(lambda: self._broker.run(self._publish(message)))
        self._broker.ring(LIST_GREW)
        self.contact.insist(lambda: self._make([change], message))

    def catch_up(self) -> None:
        """One try at making all that has been published."""
        if (last := self._last_if_intact()) is None:
            time.sleep(SECOND_LOOK_SECONDS)
            with self.lock:
                if (last := self._last_if_intact()) is None:
                    self._start_over()
                    last = self._last_if_intact() or 0
        if self.place.position < max(last, 1):
            with self.lock:
                if not self.place.position:
                    self._join(found=not last)
                self._follow(max(last, 1))

    def new_log(self) -> Founded:
        return Founded((), FORMAT, self._store.membership.cluster_id() or new_id(), new_id())

    async def _publish(self, message: Message) -> None:
        try:
            await self._broker.publish(message.subject, message.data, after=message.position - 1)
        except Overtaken:  # Perhaps by an earlier try of our own, whose answer was lost.
            if await self._broker.at(Stream.LIST, message.position) != message:
                raise

    def _last_if_intact(self) -> int | None:
        """None if the stream no longer holds what was read from it, as after a power cut."""
        place = self.place
        self.last = last = self._broker.run(self._broker.info(Stream.LIST)).state.last_seq
        read = self._broker.run(self._broker.at(Stream.LIST, place.position))
        return last if place == (place_of(read) if read else Place()) else None

    def _start_over(self) -> None:
        self._check_cluster()
        log.warning("The NATS servers have lost changes, so this node's list is shared again")
        self.merged.clear()
        self._store.membership.forget_list()
        self.place = Place()

    def _join(self, *, found: bool) -> None:
        if found:
            with suppress(Overtaken):
                self._broker.run(self._publish(Message(1, _CHANGE, encode(self.new_log()))))
        self._check_cluster()
        self.before_replay()

    def _check_cluster(self) -> None:
        if first := self._broker.run(self._broker.at(Stream.LIST, 1)):
            founded = decode(first.data, Founded)
            if founded.format > FORMAT:
                raise UnknownFormat
            if self._store.membership.cluster_id() not in ("", founded.cluster_id):
                raise DoorwardError(
                    "These NATS servers hold another cluster than this state belongs to. Correct "
                    "the address, or to merge the two lists, stop and run `doorward leave`."
                )

    def _follow(self, last: int) -> None:
        gone = set()
        for change in self._removals_ahead(last):  # First, so that nobody erased is ever listed.
            super().commit(change)
            gone.add(change.id)
        while messages := self._broker.run(
            self._broker.read(Stream.LIST, self.place.position, last)
        ):
            if self.contact.stopping.is_set():
                raise NoAnswer("it is stopping")
            changes = [decode(message.data, Published) for message in messages]
            changes = [Noted(each.entries) if _creates(each) in gone else each for each in changes]
            sealed = [change for change in changes if isinstance(change, Sealed)]
            opened = iter(self._vault.withdraw(sealed, gone) if sealed else ())
            changes = [next(opened) if isinstance(each, Sealed) else each for each in changes]
            self._make(changes, messages[-1])

    def _removals_ahead(self, last: int) -> Iterator[Removal]:
        if not self.merged.is_set():  # Those that this machine made on its own.
            yield from filter(None, map(removal, self._store.audit.unshared()))
        position = self.place.position
        several = last > position + 1
        while several and (
            message := self._broker.run(self._broker.next(Stream.LIST, position, _REMOVAL))
        ):
            position = message.position
            yield decode(message.data, Published)

    def _make(self, changes: Sequence[Change], last: Message) -> None:
        """After a failure part of the way, all of them are safely made again."""
        for change in changes:
            super().commit(change)
        removals = [change for change in changes if isinstance(change, Removal)]
        if removals:
            with suppress(StorageFailed):  # The retention sweep tries again, and reports it.
                self._store.scrub()
        for change in removals:
            self._broker.run(self._vault.destroy(change))
        self.erased.extend(each.id for each in removals if isinstance(each, SubjectErased))
        self._store.membership.advance(
            place_of(last),
            shared=[id_ for change in changes for id_ in _shared_by(change)],
            entries=[entry.id for change in changes for entry in change.entries],
            gone=[change.id for change in removals],
        )
        self.place = place_of(last)

    def _founded(self, change: Founded) -> None:
        self._store.membership.join(change.cluster_id)
        self._store.exchange.begin_log(change.log_id)

    def _give_way(self, _: str) -> None:
        self._give_way_until = self._clock.monotonic() + GIVE_WAY_SECONDS


def _creates(change: Change) -> str | None:
    if isinstance(change, TokenCreated):
        return change.token.id
    return change.owner if isinstance(change, Sealed) else None


def _shared_by(change: Change) -> list[str]:
    if isinstance(change, TokenCreated):
        return [change.token.id]
    photos = change.added if isinstance(change, SubjectSaved) else ()
    owners = [owner_of(change)] if isinstance(change, Personal) else []
    return [*owners, *(photo.entry.id for photo in photos)]
