"""Starting one of our own modules as a child process."""

import os
import sys


def command_for(module: str, *arguments: object) -> list[str]:
    """A fresh interpreter: a forked copy would share the store's lock and every open connection."""
    return [sys.executable, "-P", "-m", f"intranet_crawler.{module}", *map(str, arguments)]


def child_environment() -> dict[str, str]:
    """The package may be in an egg that only this process's sys.path knows of."""
    return {**os.environ, "PYTHONPATH": os.pathsep.join(path or "." for path in sys.path)}
