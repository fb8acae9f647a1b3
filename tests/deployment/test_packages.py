"""The project installs and runs away from its checkout, and its pins cover what it declares."""

import os
import subprocess
import sys
import tomllib
from itertools import chain

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.product import PROJECT
from tests.support.programs import require
from tests.support.site import binary_tree

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


def as_wheel(product, checkout):
    product.spawn([*PIP, "wheel", *OFFLINE, "--wheel-dir", "wheels", checkout]).finish()
    return next(product.folder.glob("wheels/*.whl"))


def as_git_url(product, checkout):
    git = [require("git", "git"), "-c", "user.name=Test", "-c", "user.email=test@corp.example"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Add the project"]):
        product.spawn([*git, *words], cwd=checkout).finish()
    return f"git+{checkout.as_uri()}"


@pytest.mark.parametrize("packaged", [as_wheel, as_git_url])
def test_the_installed_command_crawls_and_searches(product, serve, checkout, packaged):
    target, site = product.folder / "installed", serve(binary_tree(3))
    product.spawn([*PIP, "install", *OFFLINE, "--no-compile", "--target", target, packaged(product, checkout)]).finish()
    environment = {**os.environ, "PYTHONPATH": str(target)}
    program = target / "bin/intranet-crawler"
    product.spawn([program, "crawl", "intranet", "-a", f"targets={site.url}"], env=environment).finish()

    assert f"{site.url}/n3" in product.spawn([program, "search", "node 3"], env=environment).finish()
    assert set(product.pages()) == site.urls()
    source = {path.relative_to(checkout) for path in (checkout / "intranet_crawler").rglob("*.*")}
    assert [path for path in source if path.suffix != ".pyc" and not (target / path).exists()] == []


def test_every_dependency_is_pinned_within_its_range():
    lines = (PROJECT / "requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    versions = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pins}
    for declared in map(
        Requirement, tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]
    ):
        assert versions[canonicalize_name(declared.name)] in declared.specifier


def test_every_dependency_before_its_first_major_version_has_an_upper_bound():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    for line in chain(project["dependencies"], *project["optional-dependencies"].values()):
        assert ">=0." not in line or ",<" in line


@pytest.mark.parametrize(
    ("pretence", "need"),
    [
        ("platform.system = lambda: 'Windows'", "Linux, and this is Windows"),
        ("sqlite3.sqlite_version_info = (3, 26, 0)", "SQLite 3.34"),
    ],
)
def test_an_unsupported_system_is_told_so_in_one_line(pretence, need):
    program = f"import platform, sqlite3; {pretence}; from intranet_crawler.__main__ import main; main()"
    done = subprocess.run([sys.executable, "-c", program, "status"], capture_output=True, text=True, cwd=PROJECT)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert line.startswith(f"error: intranet-crawler needs {need}")
