"""Tokens, sessions and sign-in codes. Of each secret, only a hash is kept."""

from datetime import datetime
from enum import IntEnum, StrEnum

from msgspec import Struct

from doorward.store.audit import Action, AuditTrail, Origin
from doorward.store.database import Database, from_micros, to_micros


class Role(IntEnum):
    """Each may do all that a lower one may. The numbers are also the API's."""

    VIEWER = 1
    OPERATOR = 2
    ADMIN = 3


class Kind(StrEnum):
    TOKEN = "token"
    SESSION = "session"
    CODE = "code"  # Good for one sign-in, and for nothing else.


class Token(Struct, frozen=True):
    id: str
    digest: bytes
    kind: Kind
    name: str
    role: Role
    parent: str | None  # The id of the token or session that it ends with.
    author: str
    created: datetime
    expires: datetime | None


_ACTIONS = {
    Kind.TOKEN: Action.CREATE_TOKEN,
    Kind.SESSION: Action.SIGN_IN,
    Kind.CODE: Action.INVITE,
}


class Tokens:
    def __init__(self, database: Database, audit: AuditTrail) -> None:
        self._database = database
        self._audit = audit

    def all(self) -> list[Token]:
        """Oldest first."""
        with self._database.read() as view:
            rows = view.execute(
                "SELECT id, digest, kind, name, role, parent, author, created, expires "
                "FROM tokens ORDER BY rowid"
            ).fetchall()
        tokens = []
        for id_, digest, kind, name, role, parent, author, created, expires in rows:
            times = from_micros(created), expires and from_micros(expires)
            tokens.append(Token(id_, digest, Kind(kind), name, Role(role), parent, author, *times))
        return tokens

    def add(self, token: Token, *, spent: Token | None = None) -> None:
        """Store `token`, in exchange for a `spent` code, and drop old sessions and codes."""
        created, expires = to_micros(token.created), token.expires and to_micros(token.expires)
        holder = token.kind.value, token.name, token.role.value
        with self._database.write() as transaction:
            transaction.execute(
                "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (token.id, token.digest, *holder, token.parent, token.author, created, expires),
            )
            transaction.execute(
                "DELETE FROM tokens WHERE id = ? OR (kind != 'token' AND expires <= ?)",
                (spent and spent.id, created),
            )
            targets = [token.id, token.name, token.role.name.lower()]
            self._audit.record(transaction, Origin(token.author), _ACTIONS[token.kind], "", targets)

    def remove(self, token: Token, origin: Origin, action: Action) -> None:
        """Delete it, with all that ends with it."""
        with self._database.write() as transaction:
            transaction.execute("DELETE FROM tokens WHERE id = ?", (token.id,))
            self._audit.record(transaction, origin, action, "", [token.id, token.name])
