"""The pages of an imaginary campus."""

import base64
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from email.message import EmailMessage

PASSWORD = "demo-only"


@dataclass
class Page:
    body: str | bytes
    type: str = "text/html; charset=utf-8"
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


Site = Callable[[str, Mapping[str, str]], Page | None]  # from a path and the request's headers

_MENU = (
    '<nav><a href="/">Home</a> <a href="/expenses">Expenses</a> <a href="/leave">Leave</a>'
    ' <a href="/rooms?day=1">Rooms</a></nav>'
)
_EXPENSES = (
    "<p>Claim travel expenses within thirty days of your return. Keep every receipt, and have the claim signed by"
    " the head of your department. Rail fares are paid in second class.</p>"
)
_WORD_EXPORT = (
    '<html xmlns:o="urn:schemas-microsoft-com:office:office"><title>差旅费报销通知</title>'
    "<p class=MsoNormal><span>财务处关于差旅</span><span lang=EN-US>费</span>报销的通知<o:p></o:p></p>"
    "<p class=MsoNormal>出差人员请在返校后三十日内凭发票办理报销手续。</p>"
)
_POLICY = r"{\rtf1\ansi Travel policy\par Flights over four hours need approval before expenses are incurred.\par}"


def _page(title: str, body: str, menu: str = "") -> Page:
    return Page(f"<!doctype html><title>{title}</title>{menu}<main><h1>{title}</h1>{body}</main>")


def _circular() -> bytes:
    mail = EmailMessage()
    mail["Subject"] = "New rates for travel expenses"
    mail["From"] = "Finance office <finance@campus.example>"
    mail["To"] = "All staff <staff@campus.example>"
    mail["Date"] = "Mon, 03 Mar 2025 09:00:00 +0000"
    mail.set_content("The attached rates apply to journeys from April.")
    mail.add_attachment("Hotel expenses are paid up to 120 a night, and meals up to 35 a day.", filename="rates.txt")
    return bytes(mail)


def portal(path: str, headers: Mapping[str, str]) -> Page | None:
    if day := re.fullmatch(r"/rooms\?day=(\d+)", path):  # a calendar with no last day
        following = f'<a href="/rooms?day={int(day[1]) + 1}">Next day</a>'
        return _page("Room bookings", f"<p>Day {day[1]}: all rooms are free.</p>{following}")
    links = {
        "/finance/notice.htm": "财务通知",
        "/travel-policy.rtf": "Travel policy",
        "/circular.eml": "Circular on travel",
        "/expenses-print": "Expenses, for printing",
        "/phone-list": "Phone list",
        "/drafts/budget": "Budget draft",
        "/open-day.mp4": "Open day film",
        "/logout": "Log out",
    }
    front = "".join(f'<li><a href="{href}">{text}</a>' for href, text in links.items())
    return {
        "/robots.txt": Page("User-agent: *\nDisallow: /drafts/\n", "text/plain"),
        "/": _page("Staff portal", f"<p>Forms, rules and news for staff.</p><ul>{front}</ul>", _MENU),
        "/expenses": _page("Expenses", _EXPENSES, _MENU),
        "/expenses-print": _page("Expenses", _EXPENSES),
        "/leave": _page("Annual leave", "<p>Staff have 28 days of leave. Five may be carried over.</p>", _MENU),
        "/finance/notice.htm": Page(_WORD_EXPORT.encode("gbk"), "text/html; charset=ISO-8859-1"),
        "/circular.eml": Page(_circular(), "message/rfc822"),
        "/travel-policy.rtf": Page(_POLICY, "application/octet-stream"),
    }.get(path)


def laboratory(path: str, headers: Mapping[str, str]) -> Page | None:
    """Nothing links to this server."""
    return {
        "/": _page("Optics laboratory", '<p>Room 214.</p><a href="/safety">Laser safety</a>'),
        "/safety": _page("Laser safety", "<p>Wear goggles whenever the warning lamp is on.</p>"),
        "/conference": _page("會議報銷", "<p>參加學術會議的費用請於月底前報銷。</p>"),
        "/sitemap.xml": Page(f"<urlset><url><loc>http://{headers['Host']}/conference</loc></url></urlset>", "text/xml"),
    }.get(path)


def printer(path: str, headers: Mapping[str, str]) -> Page | None:
    page = _page("HP LaserJet M402", '<p>Ready</p><a href="/jobs">Jobs</a>')
    page.headers["Server"] = "HP HTTP Server; HP LaserJet M402"
    return page if path == "/" else None


def personnel(path: str, headers: Mapping[str, str]) -> Page | None:
    if headers.get("Authorization") != "Basic " + base64.b64encode(f"indexer:{PASSWORD}".encode()).decode():
        return Page("Sign in", status=401, headers={"WWW-Authenticate": 'Basic realm="Personnel"'})
    return {
        "/": _page("Personnel office", '<p>Contracts and pensions.</p><a href="/pay">Pay</a>'),
        "/pay": _page("Pay", "<p>Pay scales and allowances.</p>"),
    }.get(path)


FTP_FILES = {"pub/mileage.txt": "Mileage expenses are paid at the rate for the year of the journey.\n"}
