import re

import pytest
import trustme

from intranet_crawler.errors import ConfigError
from tests.support.config import configure


def test_arguments_beat_flags_beat_the_file_beats_the_defaults(tmp_path):
    file = tmp_path / "campus.toml"
    file.write_text('INTRANET_PORTS = [81, "90-91"]\nDEPTH_LIMIT = 3\nINTRANET_DENY = ["a,b", "c"]\nINTRANET_WATCH = 5')
    config = configure({"watch": "7", "_job": "1"}, INTRANET_SETTINGS=str(file), DEPTH_LIMIT="4", INTRANET_WATCH="6")
    assert (config.ports, config.scope.deny) == ((81, 90, 91), ("a,b", "c"))
    assert (config.scope.depth_limit, config.watch, config.connections) == (4, 7, 2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_settings_file_as_windows_saves_it_named_by_the_environment(tmp_path, monkeypatch, encoding):
    file = tmp_path / "campus.toml"
    file.write_bytes('# 校园网的设置文件\r\nINTRANET_KEYWORDS = "辐射安全，实验室"\r\n'.encode(encoding))
    monkeypatch.setenv("INTRANET_SETTINGS", str(file))
    assert configure().keywords == ("辐射安全", "实验室")


@pytest.mark.parametrize(
    ("arguments", "settings", "named"),
    [
        ({"ports": "80,http"}, {}, "ports: 'http'"),
        ({"ports": "90-80"}, {}, "'90-80'"),
        ({"deny": "a{99999999999}"}, {}, "a{99999999999}"),
        ({}, {"INTRANET_SETTINGS": "~campus.toml"}, "~campus.toml"),
        ({"sweep": "maybe"}, {}, "sweep: 'maybe'"),
        ({"allow": "[a"}, {}, "allow: '[a'"),
        ({"worker": "1"}, {}, "REDIS_URL"),
        ({"name": "x"}, {}, "did you mean names"),
        ({"targets": "127.0.0.0/8"}, {}, "INTRANET_SWEEP_MAX_HOURS"),
        ({}, {"INTRANET_STOR": "x"}, "did you mean INTRANET_STORE"),
        ({}, {"exclude": "x"}, "give it with -a"),
        ({}, {"DOWNLOAD_DELAY": "-1"}, "DOWNLOAD_DELAY: '-1'"),
        ({}, {"INTRANET_HOST_WAIT": "nan"}, "INTRANET_HOST_WAIT: 'nan'"),
        ({}, {"CONCURRENT_REQUESTS_PER_DOMAIN": "0"}, "1 or more"),
        ({}, {"ROBOTSTXT_OBEY": "0"}, "ROBOTSTXT_OBEY"),
        ({}, {"INTRANET_SITES": '{"wiki": {"dealy": 1}}'}, "dealy"),
        ({}, {"INTRANET_WARC_DIR": "x" * 300}, "cannot be written to"),
    ],
)
def test_mistakes_are_named(arguments, settings, named):
    with pytest.raises(ConfigError, match=re.escape(named)):
        configure(arguments, **settings)


@pytest.mark.parametrize(
    ("text", "named"),
    [('targets = "wiki"', "INTRANET_TARGETS"), ("DOWNLOAD_DELY = 1", "DOWNLOAD_DELAY"), ("A = 1\nB = ", "TOML")],
)
def test_mistakes_in_a_settings_file_are_named(tmp_path, text, named):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(ConfigError, match=named):
        configure(INTRANET_SETTINGS=str(tmp_path / "s.toml"))


def test_the_search_servers_ca_file_may_be_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    config = configure(INTRANET_OPENSEARCH_URL="https://127.0.0.1:9200", INTRANET_OPENSEARCH_CA_FILE="~/ca.pem")
    assert len(config.search_server.trust.get_ca_certs()) == 1


def test_listed_names_below_a_wildcard_are_swept_and_no_others():
    config = configure({"targets": "*.corp.example", "names": "a.corp.example,b.other.example", "ports": "80"})
    assert config.sweep.total == 1


@pytest.mark.parametrize(
    "setting",
    [
        {"REDIS_URL": "redis://:hunter2@localhost\r"},
        {"INTRANET_PROXY": "http://it:hunter2@localhost:3128\r"},
        {"INTRANET_PROXY": "http://it:2024#hunter2@localhost:3128"},
    ],
)
def test_a_mistake_in_a_url_does_not_show_its_password(setting):
    with pytest.raises(ConfigError) as mistake:
        configure(**setting)
    assert "hunter2" not in str(mistake.value)


def test_a_dry_run_says_that_its_sweep_would_be_refused(caplog):
    configure({"targets": "127.0.0.0/8", "dry_run": "1"})
    assert "A real run would be refused: sweeping 127.0.0.0/8" in caplog.text


def test_an_option_for_a_whole_server_gives_a_warning_under_a_folder(caplog):
    configure(INTRANET_SITES={"http://wiki/": {"delay": 1}, "http://wiki/books/": {"delay": 3, "owner": "Library"}})
    (warning,) = caplog.messages
    assert "http://wiki/books/: delay can only be set for a whole server, as http://wiki/," in warning
