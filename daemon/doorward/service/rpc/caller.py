"""Who is making the call in hand."""

from contextvars import ContextVar

from doorward.store.audit import Origin

# The socket's permissions admit its callers, and tell the daemon no more about them.
caller: ContextVar[str] = ContextVar("caller", default="local")


def origin(request_id: str = "") -> Origin:
    return Origin(caller.get(), request_id)
