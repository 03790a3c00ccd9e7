"""The store's smaller parts: tokens, cursors, the pool and the unshared audit trail."""

from datetime import timedelta

from doorward.store.audit import Action
from doorward.store.changes import REMOVING
from doorward.store.records import PooledCamera
from doorward.store.tokens import Kind, Role, Token


def test_a_new_token_clears_away_only_the_sessions_that_have_ended(store, clock):
    def add(id_, kind, hours):
        times = clock.now(), clock.now() + timedelta(hours=hours)
        store.tokens.add(Token(id_, b"", kind, "guard", Role.VIEWER, None, "local", *times), [])

    add("expired token", Kind.TOKEN, 1)
    add("ended", Kind.SESSION, 1)
    add("live", Kind.SESSION, 3)
    clock.run(hours=2)
    add("new", Kind.CODE, 1)
    assert [token.id for token in store.tokens.all()] == ["expired token", "live", "new"]


def test_each_output_remembers_what_it_sent_ahead_of_its_cursor(store, enrol, see):
    store.cursors.keep(["slow", "quick"])
    subject, _ = enrol("Subject 1")
    for _ in range(4):
        see(subject)
    store.cursors.save("slow", 0, [2])
    store.cursors.save("quick", 2, [1, 4])
    store.cursors.keep(["slow", "quick", "new"])
    loaded = [store.cursors.load(name) for name in ("slow", "quick", "new")]
    assert loaded == [(0, {2}), (2, {4}), (4, set())]


def test_the_pooled_cameras_watched_here_are_replaced_whole(store):
    for name in "abc":
        store.cameras.save_pooled(PooledCamera(f"id-{name}", name, {}), [])
    for names in ({"a", "b"}, {"b", "c"}, set()):
        store.cameras.note_pooled_here(names)
        assert store.cameras.pooled_here() == names


def test_unshared_entries_are_picked_by_action_oldest_first(store):
    actions = [Action.EXPORT, Action.ERASE, Action.BACKUP, Action.DELETE_PHOTO]
    for action in actions:
        store.audit.note("local", action)
    assert [entry.action for entry in store.audit.unshared(3)] == actions[:3]
    assert [entry.action for entry in store.audit.unshared(actions=REMOVING)] == actions[1::2]
