"""Real servers and browsers that some tests need."""

import os
import shutil

import pytest


def require(program, package):
    """The program's path. Without it the test is skipped, or fails in CI."""
    path = shutil.which(program, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/sbin"]))
    if path is None:
        lacking(f"{program} is not installed: apt-get install {package}")
    return path


def lacking(message):
    if os.environ.get("CI") == "true":
        pytest.fail(message)
    pytest.skip(message)
