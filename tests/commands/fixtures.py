"""A store, and the commands run on it in this process."""

import json
from contextlib import closing
from dataclasses import dataclass

import pytest
from scrapy.cmdline import execute
from scrapy.settings import Settings

from tests.commands.stores import Store


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "crawl.db")) as store:
        yield store


@pytest.fixture
def scrapy(store, capsys):
    def run(*words):
        settings = Settings()
        settings.setmodule("intranet_crawler.settings", "project")
        settings.set("INTRANET_STORE", str(store.path), "project")
        with pytest.raises(SystemExit) as ended:
            execute(["scrapy", *map(str, words)], settings)
        return Result(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def rows(scrapy):
    def run(*words):
        result = scrapy(*words, "--json")
        assert (result.status, result.err) == (0, "")
        return result.rows

    return run
