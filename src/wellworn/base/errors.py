"""Failures that the user can do something about."""


class WellwornError(Exception):
    """Its message gives the subject, the cause and, where there is one, the next command."""


class NotFoundError(WellwornError):
    """No such thing, or none that the asker may see."""


class BusyError(WellwornError):
    """Another process is doing this work."""
