import random

from intranet_crawler.recent import Recent


def test_it_has_the_latest_value_of_each_key_used_of_late_and_stays_small():
    dice = random.Random(1)
    recent, latest = Recent(20), {}
    for value in range(1, 3000):
        keys = dice.sample(range(200), 4)
        found = recent.get_all(keys)
        assert all(each in (None, latest.get(key)) for key, each in zip(keys, found, strict=True))
        recent.put_all(keys[:2], value)
        for key in keys[:2]:
            latest.pop(key, None)
            latest[key] = value
        assert [recent.get(key) for key in list(latest)[-3:]] == list(latest.values())[-3:]
    assert 200 - recent.get_all(list(range(200))).count(None) <= 50
