"""The subjects in memory, by key, id and name. Names have no index on disk, where it would leak."""

import threading
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable
from typing import NamedTuple

from doorward.store.records import Subject
from doorward.store.refusals import NotFound
from doorward.watchlist.texts import fold


class Page(NamedTuple):
    subjects: list[Subject]
    total: int  # On all pages.
    more: bool


class Roster:
    """Thread-safe."""

    def __init__(self, subjects: Iterable[Subject]) -> None:
        self._lock = threading.RLock()
        self._by_key = {subject.key: subject for subject in subjects}
        self._by_id = {subject.id: subject for subject in self._by_key.values()}
        self._by_name = {fold(subject.name): subject for subject in self._by_key.values()}
        self._names = sorted(self._by_name)

    def __len__(self) -> int:
        return len(self._by_key)

    def all(self) -> list[Subject]:
        with self._lock:
            return list(self._by_key.values())

    def with_key(self, key: int) -> Subject | None:
        with self._lock:
            return self._by_key.get(key)

    def named(self, name: str) -> Subject | None:
        with self._lock:
            return self._by_name.get(fold(name))

    def get(self, subject_id: str) -> Subject:
        with self._lock:
            if subject := self._by_id.get(subject_id):
                return subject
        raise NotFound("There is no subject with that id. `doorward list` shows who is listed.")

    def page(self, after_name: str, size: int, query: str = "", category: str = "") -> Page:
        """The next subjects by name, of those whose name holds `query`, in `category` if given."""
        query, category = fold(query), fold(category)
        with self._lock:
            names = self._names
            if query:
                names = [name for name in names if query in name]
            if category:
                names = [name for name in names if fold(self._by_name[name].category) == category]
            start = bisect_right(names, fold(after_name))
            subjects = [self._by_name[name] for name in names[start : start + size]]
            return Page(subjects, len(names), start + size < len(names))

    def put(self, subject: Subject) -> None:
        """Add a subject, or replace the one with their key."""
        name = fold(subject.name)
        with self._lock:
            self.remove(subject.key)
            self._by_key[subject.key] = self._by_id[subject.id] = self._by_name[name] = subject
            insort(self._names, name)

    def remove(self, key: int) -> None:
        with self._lock:
            if subject := self._by_key.pop(key, None):
                name = fold(subject.name)
                del self._by_id[subject.id], self._by_name[name]
                del self._names[bisect_left(self._names, name)]
