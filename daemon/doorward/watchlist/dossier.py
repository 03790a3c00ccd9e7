"""All that is held on one person, as a ZIP file that they can be given."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec

from doorward.store.audit import Action, Origin
from doorward.store.records import Event, Subject
from doorward.watchlist.watchlist import WatchList

FORMAT = 1


def export_subject(watchlist: WatchList, subject_id: str, origin: Origin) -> bytes:
    """It holds subject.json, and the JPEGs that this names."""
    store, subject = watchlist.store, watchlist.roster.get(subject_id)
    store.audit.note(origin.author, Action.EXPORT, [subject.id])
    events = store.events.about(subject.id)
    record = {
        "format": FORMAT,
        "subject": _entry(watchlist, subject),
        "photos": _photos(watchlist, subject),
        "events": [*map(_event, events)],
        "audit": [entry for page in store.audit.pages(subject.id) for entry in page],
    }
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        text = msgspec.json.format(msgspec.json.encode(record))
        archive.writestr("subject.json", text, ZIP_DEFLATED)
        for photo_id, jpeg in store.subjects.images(subject.key).items():
            archive.writestr(f"photos/{photo_id}.jpg", jpeg)
        for event in events:
            if event.crop:
                archive.writestr(f"matches/{event.id}.jpg", event.crop)
    return content.getvalue()


def _entry(watchlist: WatchList, subject: Subject) -> dict[str, object]:
    fields = "id", "name", "category", "reason", "author", "created", "updated", "expires"
    entry = {field: getattr(subject, field) for field in fields}
    return entry | {"state": watchlist.standing(subject)}


def _photos(watchlist: WatchList, subject: Subject) -> list[dict[str, object]]:
    model_id = watchlist.index.profile.model_id
    templates = watchlist.templates(subject)
    return [
        {
            "id": photo.id,
            "created": photo.created,
            "file": f"photos/{photo.id}.jpg",
            "model_id": model_id,
            "template": templates[photo.id].tolist() if photo.id in templates else None,
        }
        for photo in subject.photos
    ]


def _event(event: Event) -> dict[str, object]:
    fields = "id", "time", "node", "camera", "verdict", "detail"
    record = {field: getattr(event, field) for field in fields}
    return record | {"file": event.crop and f"matches/{event.id}.jpg"}
