"""What a reviewer's verdict means for the watch list."""

from doorward.store.audit import Action, Origin
from doorward.store.records import Event, Verdict
from doorward.store.refusals import InvalidField
from doorward.watchlist.enrolment import Upload
from doorward.watchlist.texts import checked
from doorward.watchlist.watchlist import WatchList


def review(
    watchlist: WatchList, match_id: str, verdict: Verdict, note: str, origin: Origin
) -> Event:
    """Record a verdict. A rejected match was a stranger, so a photo made from its crop goes too."""
    store, note = watchlist.store, checked("note", note)
    match = store.events.match(match_id)
    reversal = match.verdict is Verdict.CONFIRMED and verdict is Verdict.REJECTED
    if reversal and match.crop and not store.audit.earlier(origin, Action.REVIEW):
        subject = watchlist.roster.get(match.subject_id)
        if photo_id := store.subjects.digests(subject.key).get(Upload(match.crop).digest):
            watchlist.delete_photo(subject.id, photo_id, Origin(origin.author))
    return store.events.review(match_id, verdict, note, origin)


def confirmed_crop(watchlist: WatchList, match_id: str, subject_id: str) -> Upload:
    """A match's crop, as a photo for its own subject."""
    match = watchlist.store.events.match(match_id)
    if match.subject_id != subject_id:
        raise InvalidField("A match's crop can be added only to the subject whom it matched.")
    if match.verdict is not Verdict.CONFIRMED:
        raise InvalidField("Only a confirmed match can give a photo: confirm it first.")
    if not match.crop:
        raise InvalidField("That match has no crop, since it was once rejected: use another.")
    return Upload(match.crop)
