import os

import pytest
from scrapy.settings import Settings

from intranet_crawler import clock
from intranet_crawler.config.crawl import parse_config
from intranet_crawler.config.files import load_settings_file
from intranet_crawler.config.live import LiveSettings

WHOLE = 'INTRANET_TARGETS = ["127.0.0.0/24"]\nINTRANET_EXCLUDE = ["127.0.0.9"]\nDOWNLOAD_DELAY = 10\n'


class Running:
    """A process with a settings file, whose clock the test moves."""

    def __init__(self, folder):
        self.file, self.time = folder / "settings.toml", 0

    def start(self, text, project=(), spider=None, **command_line):
        self.file.write_text(text)
        settings = Settings()
        settings.setmodule("intranet_crawler.settings")
        settings.setdict(dict(project))
        settings.setdict({"INTRANET_SETTINGS": str(self.file), **command_line}, "cmdline")
        load_settings_file(settings)
        load_settings_file(settings, spider)
        self.live = LiveSettings(settings, parse_config, lambda name: name != "INTRANET_SIGN_IN")

    def wait(self, seconds):
        for _ in range(4 * seconds):
            self.time += 0.25
            self.live.poll()
        return self.live.current

    def edit(self, text, seconds=2, file=None):
        (file or self.file).write_bytes(text.encode() if isinstance(text, str) else text)
        return self.wait(seconds)

    @property
    def notices(self):
        return [notice.text for notice in self.live.notices]


@pytest.fixture
def running(tmp_path, monkeypatch):
    running = Running(tmp_path)
    monkeypatch.setattr(clock, "monotonic", lambda: running.time)
    return running


def test_an_edit_is_taken_up_and_a_remark_is_no_change(running):
    running.start(WHOLE)
    before = running.live.current
    assert running.edit("# ours\n" + WHOLE) is before
    assert running.edit("# ours\n" + WHOLE.replace("10", "3")).delay == 3


def test_a_file_that_is_replaced_or_relinked_is_followed(running, tmp_path):
    running.start(WHOLE)
    for delay, put in ((4, os.replace), (5, lambda new, file: (file.unlink(), file.symlink_to(new)))):
        (tmp_path / "new").write_text(WHOLE.replace("10", str(delay)))
        put(tmp_path / "new", running.file)
        assert running.wait(2).delay == delay


def test_lists_are_followed_even_if_they_come_later(running, tmp_path):
    hosts, later = tmp_path / "hosts.txt", tmp_path / "later.txt"
    hosts.write_text("127.0.0.2\n")
    running.start("", INTRANET_TARGETS=f"@{hosts}")
    assert running.edit("127.0.0.2\n127.0.0.3\n", file=hosts).targets == ("127.0.0.2", "127.0.0.3")
    running.edit(f'INTRANET_EXCLUDE = "@{later}"\n')
    assert "cannot read" in running.notices[0]
    assert running.edit("127.0.0.3\n", file=later).exclude == ("127.0.0.3",)
    assert running.notices == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("INTRANET_TARGETS = [", "not valid TOML"),
        (WHOLE + "INTRANET_EXCLUD = 1\n", "did you mean INTRANET_EXCLUDE"),
        (WHOLE + "INTRANET_READ_TIMEOUT = 'soon'\n", "INTRANET_READ_TIMEOUT"),
        (WHOLE + "ROBOTSTXT_OBEY = false\n", "cannot be switched off"),
        (WHOLE.replace("/24", "/2"), "sweeping"),
        (WHOLE + "[INTRANET_SIGN_IN]\nINTRANET_DENY = 'x'\n", "INTRANET_DENY is inside INTRANET_SIGN_IN"),
        (WHOLE + "[INTRANET_PINNED]\nINTRANET_DENY = 'x'\n", "above the first [table]"),
        (WHOLE + "[INTRANET_SITES.wiki]\nDEPTH_LIMIT = 3\n", "above the first [table]"),
        (WHOLE + "INTRANET_TITLE = “Campus”\n", "left double quotation mark"),
        (WHOLE + "INTRANET_TITLE\xa0= 'Campus'\n", "no-break space"),
        (WHOLE + 'INTRANET_CHROMIUM = "C:\\Users"\n', "single quotes"),
        (WHOLE + 'INTRANET_DENY = "/\\d+"\n', "single quotes"),
        ("", "is empty"),
        (b"\0" * 100, "not valid TOML"),
        ("A = " + "[" * 5000, "RecursionError"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_keeps_the_settings_in_force_until_it_is_mended(running, text, cause):
    running.start(WHOLE)
    before = running.live.current
    assert running.edit(text, 60) is before
    (notice,) = running.live.notices
    assert notice.is_mistake and cause in notice.text
    assert (running.edit(WHOLE.replace("10", "3")).delay, running.notices) == (3, [])


def test_no_part_of_a_file_that_is_slowly_written_is_taken_up(running):
    running.start(WHOLE)
    before = running.live.current
    new = WHOLE.replace('/24"', '/24", "127.0.1.0/24"')
    for end in range(len(new)):
        assert running.edit(new[:end], 7) is before, new[:end]
    assert len(running.edit(new).targets) == 2


def test_a_list_that_is_cut_short_lifts_no_exclusion_at_once(running, tmp_path):
    banned = tmp_path / "banned.txt"
    banned.write_text("127.0.0.8\n127.0.0.9\n")
    running.start(f'INTRANET_TARGETS = "127.0.0.0/24"\nINTRANET_EXCLUDE = "@{banned}"\n')
    assert "127.0.0.9" in running.edit("127.0.0.6\n127.0.0.7\n127.0.0.8\n", 7, banned).exclude
    assert "127.0.0.9" not in running.wait(2).exclude


def test_sighup_does_not_wait(running):
    running.start(WHOLE)
    running.file.write_text(WHOLE.partition("\n")[0])
    running.live.request_reload()
    running.live.poll()
    assert running.live.current.exclude == ()


def test_a_deleted_line_gives_way_to_what_it_had_overridden(running):
    running.start(WHOLE + "DEPTH_LIMIT = 2\n", {"INTRANET_EXCLUDE": "127.0.0.5"}, {"DOWNLOAD_DELAY": 7})
    config = running.edit(WHOLE.partition("\n")[0], 10)
    assert (config.exclude, config.delay, config.depth_limit) == (("127.0.0.5",), 7, 0)


def test_what_has_no_effect_is_named_and_the_rest_is_taken_up(running):
    running.start(WHOLE, DEPTH_LIMIT="4")
    more = 'INTRANET_STORE = "other.db"\nOUR_OWN = 1\nDEPTH_LIMIT = 9\nINTRANET_SIGN_IN = ""\n'
    config = running.edit(WHOLE.replace("10", "3") + more)
    assert (config.delay, config.store.name, config.depth_limit) == (3, "crawl.db", 4)
    assert running.notices == [
        "The change to DEPTH_LIMIT has no effect, because the command line sets it",
        "The change to INTRANET_STORE needs a restart",
        "The change to OUR_OWN needs a restart",
    ]
    running.edit(WHOLE, 10)
    assert running.notices == []
