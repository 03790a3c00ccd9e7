"""The cameras, and the settings of cameras, that came through the API."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from doorward.store.audit import Action, AuditTrail, Origin
from doorward.store.database import Database


class CameraSettings:
    def __init__(self, database: Database, audit: AuditTrail) -> None:
        self._database = database
        self._audit = audit

    def all(self) -> dict[str, dict[str, Any]]:
        """By the camera's name, oldest first."""
        with self._database.read() as view:
            rows = view.execute("SELECT name, settings FROM cameras ORDER BY rowid")
            return {name: json.loads(settings) for name, settings in rows}

    def save(
        self,
        name: str,
        settings: Mapping[str, Any],
        origin: Origin,
        action: Action,
        fields: Sequence[str] = (),
    ) -> None:
        with self._database.write() as transaction:
            transaction.execute(
                "INSERT INTO cameras (name, settings) VALUES (?, ?) "
                "ON CONFLICT (name) DO UPDATE SET settings = excluded.settings",
                (name, json.dumps(settings)),
            )
            self._audit.record(transaction, origin, action, "", [name, *fields])

    def delete(self, name: str, origin: Origin) -> None:
        with self._database.write() as transaction:
            transaction.execute("DELETE FROM cameras WHERE name = ?", (name,))
            self._audit.record(transaction, origin, Action.DELETE_CAMERA, "", [name])
