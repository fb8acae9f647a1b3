"""Whether the crawler can run here. The Makefile and setup.py run this file, so old Pythons must be able to read it."""

import platform
import sys

_PYTHON = (3, 11)
_SQLITE = (3, 34)


def check_system() -> None:
    """Exits with one line on a system that is not supported."""
    problem = _problem()
    if problem:
        sys.exit(f"error: intranet-crawler needs {problem}")


def _problem() -> str:
    if platform.system() != "Linux":
        return f"Linux, and this is {platform.system()}; run it in a virtual machine, a container or WSL"
    if sys.version_info[:2] < _PYTHON:
        return f"Python 3.11 or later, and this is {platform.python_version()}; with make, add PYTHON=python3.11"
    try:
        import sqlite3
    except ImportError:
        return "a Python with the sqlite3 module, and this one was built without it"
    if sqlite3.sqlite_version_info < _SQLITE:
        return f"SQLite 3.34 or later, and this Python has {sqlite3.sqlite_version}"
    return ""


if __name__ == "__main__":
    check_system()
