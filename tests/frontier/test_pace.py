from intranet_crawler import clock
from intranet_crawler.frontier.pace import Pace
from intranet_crawler.store.servers import ServerRow


def test_a_server_that_slows_gets_pauses_until_it_recovers():
    pace = Pace(ServerRow(1, "http://wiki"))
    assert [pace.answered(0.02) for _ in range(30)] == [0] * 30
    assert [pace.answered(2) for _ in range(3)][-1] > 1 and pace.is_strained
    assert [pace.answered(0.02) for _ in range(15)][-1] == 0 and not pace.is_strained


def test_a_server_that_is_always_slow_is_not_held_back():
    pace = Pace(ServerRow(1, "http://wiki"))
    assert [pace.answered(latency) for latency in [0.01, *[1] * 50]] == [0] * 51


def test_only_different_urls_failing_in_a_row_mean_that_it_is_down():
    pace = Pace(ServerRow(1, "http://wiki"))
    for _ in range(20):
        pace.erred(503, first_try=False)
        pace.erred(500, first_try=True)
    assert pace.is_strained and not pace.is_down
    for _ in range(8):
        pace.erred(None, first_try=True)
    assert pace.is_down
    pace.answered(0.1)
    assert not (pace.is_down or pace.is_strained)


def test_naps_double_up_to_five_minutes(simulation):
    pace = Pace(ServerRow(1, "http://wiki"))
    naps = []
    for _ in range(11):
        pace.back_off()
        pace.back_off()
        naps.append(pace.nap_until - clock.monotonic())
        simulation.time += naps[-1]
    assert naps == [1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]
