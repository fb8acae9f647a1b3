"""Errors that end a command with one line and no traceback."""

from intranet_crawler.credentials import without_passwords


class FatalError(Exception):
    """The command cannot do its job."""

    exit_status = 1

    def __init__(self, message: str) -> None:
        # A message quotes what the user typed, which may be a URL with a password in the wrong place.
        super().__init__(without_passwords(message))


class StoreError(FatalError):
    """The store cannot be opened, read or written."""


class ConfigError(FatalError):
    """An argument or a setting is wrong. The message names the bad value."""

    exit_status = 2


def needs_extra(feature: str, extra: str) -> str:
    return f"{feature} needs the {extra} extra; install the crawler again with it, as in pip install '.[{extra}]'"
