import pytest

from intranet_crawler.discovery.devices import classify

ARTICLE = "Our printers are on every floor. Install the driver first. Then ask the desk for toner. It is free."


@pytest.mark.parametrize(
    "front",
    [
        ("HP HTTP Server; HP LaserJet M402", "", ""),
        ("debut/1.30", "Status", ""),
        ("HPE-iLO-Server/1.30", "", ""),
        ("", "HP Color LaserJet MFP M477fdw\xa0\xa0192.0.2.7", "Device Status Ready Black Cartridge 80%"),
        ("nginx", "Brother HL-L2350DW series", ""),
        ("", "RNP0026 - Web Image Monitor", ""),
        ("Apache", "iDRAC9 - Login", "Username Password"),
        ("Apache", "AXIS M3045 Network Camera", ""),
        ("", "APC | Log On", ""),
        ("GoAhead-Webs", "Lobby IP Camera", ""),
        ("", "401 Unauthorized", "", "NETGEAR GS724T"),
    ],
)
def test_devices(front):
    assert classify(*front) == "device"


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Apache2 Debian Default Page: It works", "This is the default welcome page"),
        ("", "It works!"),
        ("Test Page for the Nginx HTTP Server on Fedora", ""),
        ("Welcome to nginx!", "If you see this page"),
        ("IIS Windows Server", ""),
        ("IIS7", ""),
        ("Apache Tomcat/9.0.31", "If you're seeing this"),
    ],
)
def test_default_pages(title, text):
    assert classify("", title, text) == "default-page"


@pytest.mark.parametrize(
    "front",
    [
        ("", "", ""),
        ("Apache", "How to set up HP LaserJet printers", "Drivers"),
        ("Apache", "HP LaserJet", ARTICLE),
        ("nginx", "iDRAC - IT wiki", "firmware"),
        ("nginx", "Web Image Monitor guide", ""),
        ("nginx", "ILO", "Conventions Reports"),
        ("thttpd/2.25", "Physics department", "Welcome"),
        ("nginx", "Welcome to nginx! A course", ""),
        ("Apache", "Team", "It works! We moved the wiki."),
        ("Microsoft-IIS/10.0", "", "", "Printer support"),
    ],
)
def test_when_unsure_it_is_a_site(front):
    assert classify(*front) == "site"
