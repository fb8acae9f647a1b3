from intranet_crawler.web.pictures import address_blocks, servers_up_by_hour


def host(address, state="up", kind="site", wholly_locked=False):
    return {"address": address, "state": state, "kind": kind, "wholly_locked": wholly_locked}


def test_each_address_has_a_cell_in_its_block():
    hosts = [
        host("192.0.2.7", state="asleep"),
        host("192.0.2.7", kind="device"),
        host("192.0.2.255", wholly_locked=True),
        host("2001:db8::1:ff"),
        host(None),
    ]
    drawn = {block.network: {n: cell.look for n, cell in block.cells.items()} for block in address_blocks(hosts)}
    assert drawn == {"192.0.2.0/24": {7: "device", 255: "login"}, "2001:db8::1:0/120": {255: "site"}}


def test_an_hour_without_a_try_is_not_an_outage():
    hosts = [{"up_hours": [1.0, 0.0] + [None] * 22}, {"up_hours": [0.5] + [None] * 23}]
    assert servers_up_by_hour(hosts)[:3] == [(1.5, 2), (0, 1), (0, 0)]
