"""What a reviewer's verdict means for the watch list."""

from contextlib import suppress

from doorward.store.audit import Action, Origin
from doorward.store.changes import PhotoDeleted
from doorward.store.records import Event, Verdict
from doorward.store.refusals import CutOff, InvalidField
from doorward.watchlist.enrolment import Upload
from doorward.watchlist.texts import checked
from doorward.watchlist.watchlist import WatchList


def review(
    watchlist: WatchList, match_id: str, verdict: Verdict, note: str, origin: Origin
) -> Event:
    """Record a verdict. A rejected match was a stranger, so a photo made from its crop goes too."""
    match = watchlist.store.events.review(match_id, verdict, checked("note", note), origin)
    with suppress(CutOff):  # It is done when the node is back.
        drop_rejected_photos(watchlist, Origin(origin.author))
    return match


def drop_rejected_photos(watchlist: WatchList, origin: Origin) -> None:
    """Even a subject's only photo goes, since it shows someone else."""
    store = watchlist.store

    def drop_all() -> None:
        for subject_id, photo_id in store.subjects.rejected_photos():
            entry = store.audit.entry(origin, Action.DELETE_PHOTO, subject_id, [photo_id])
            watchlist.ledger.commit(PhotoDeleted((entry,), photo_id))

    if store.subjects.rejected_photos():
        watchlist.ledger.turn(drop_all)
        store.scrub()


def confirmed_crop(watchlist: WatchList, match_id: str, subject_id: str) -> Upload:
    """A match's crop, as a photo for its own subject."""
    match = watchlist.store.events.match(match_id)
    if match.subject_id != subject_id:
        raise InvalidField("A match's crop can be added only to the subject whom it matched.")
    if match.verdict is not Verdict.CONFIRMED:
        raise InvalidField("Only a confirmed match can give a photo: confirm it first.")
    if not match.crop:
        raise InvalidField("That match has no crop, since it was once rejected: use another.")
    return Upload(match.crop, match_id=match_id)
