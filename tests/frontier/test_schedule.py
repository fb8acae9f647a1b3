import pytest
from scrapy.settings import Settings

from intranet_crawler import clock
from intranet_crawler.components.install import install
from intranet_crawler.config.crawl import parse_config
from intranet_crawler.frontier.schedule import HOUR, Schedule

DAY = 24 * HOUR


@pytest.mark.parametrize("switched_on", range(0, DAY, HOUR // 2))
def test_daily_sweeps_meet_any_three_hours_within_nine_days(monkeypatch, switched_on):
    settings = Settings({"INTRANET_TARGETS": ["127.0.0.0/30"], "INTRANET_WATCH": DAY})
    install(settings)
    schedule = Schedule(parse_config(settings), hours_of=None)
    sweeps = [0]
    monkeypatch.setattr(clock, "now", lambda: sweeps[-1])
    schedule.note_sweep(0)
    while schedule.sweep_due_at < 9 * DAY:
        sweeps.append(schedule.sweep_due_at)
        schedule.note_sweep(sweeps[-1])
    assert any((moment - switched_on) % DAY < 3 * HOUR for moment in sweeps)
