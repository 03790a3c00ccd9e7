"""The one kind of failure that users are shown."""


class DoorwardError(Exception):
    """Its text is a sentence for the user, with the cause and the next step.

    It never holds a password, so it is safe to print, log and send to a client.
    """
