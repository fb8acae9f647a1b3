"""Errors that end a command with one line and no traceback."""


class FatalError(Exception):
    """The command cannot do its job."""

    exit_status = 1


class StoreError(FatalError):
    """The store cannot be opened, read or written."""


class ConfigError(FatalError):
    """An argument or a setting is wrong. The message names the bad value."""

    exit_status = 2
