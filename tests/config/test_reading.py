import pytest

from intranet_crawler.errors import ConfigError
from tests.support.config import configure


def test_a_site_has_the_last_word_on_ocr():
    config = configure(INTRANET_OCR="eng, chi_sim", INTRANET_SITES={"a.test": {"ocr": "deu"}, "b.test": {"ocr": ""}})
    chosen = [config.ocr_for(config.sites.options(f"http://{name}.test/")) for name in "abc"]
    assert chosen == ["deu", "", "eng+chi_sim"]
    assert config.ocr_languages() == {"eng", "chi_sim", "deu"}


def test_the_most_specific_pattern_decides_on_archives():
    sites = {"a.test": {"archives": False}, "http://a.test/forms/": {"archives": True}}
    scope = configure(INTRANET_ARCHIVES=1, INTRANET_SITES=sites).scope.archives
    urls = ["http://a.test/x.zip", "http://a.test/forms/x.zip", "http://b.test/x.zip"]
    assert [scope.opens(url, None) for url in urls] == [False, True, True]


@pytest.mark.parametrize("settings", [{"INTRANET_OCR": "1"}, {"INTRANET_SITES": {"a.test": {"ocr": "-l"}}}])
def test_ocr_takes_languages(settings):
    with pytest.raises(ConfigError, match=r"such as eng or eng\+chi_sim"):
        configure(**settings)


@pytest.mark.parametrize(("cores", "setting", "readers"), [(1, 0, 2), (3, 0, 3), (64, 0, 4), (64, 12, 12)])
def test_readers_follow_the_cores(cores, setting, readers, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: set(range(cores)))
    assert configure(INTRANET_READ_PROCESSES=setting).read_processes == readers
