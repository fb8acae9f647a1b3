"""Printers, cameras and management boards, and servers that nobody has put anything on, told from real sites."""

import re
from typing import Literal

Kind = Literal["site", "device", "default-page"]


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.I)


# Server headers that only firmware sends.
_FIRMWARE = _any_of(
    r"HP HTTP Server|HP-ChaiSOE|HP-ChaiServer|HP_Compact_Server|Virata-EmWeb|Agranat-EmWeb|JetDirect",
    r"CANON HTTP Server|Catwalk$|KS_HTTP|EPSON[-_ ](?:HTTP|Linux)|KM-MFP-http|debut/|Lexmark|Xerox_MicroServer",
    r"Web-Server/3\.0$|JC-S?HTTPD|Hikvision|DNVRS-Webs|DVRDVS-Webs|App-webs|Dahua|IQinVision|Netwave IP Camera",
    r"HPE?-iLO-Server|iDRAC|ATEN HTTP Server|AMI MegaRAC|Intel\(R\) (?:Active Management|Standard Manageability)",
    r"cisco-IOS|eHTTP v\d|RomPager|Allegro-Software|ZyXEL|SonicWALL|Polycom|Yealink|UPS_Server",
)
# Small servers that firmware favours, though anyone may run them.
_EMBEDDED = _any_of(r"GoAhead|Boa/|mini_httpd|micro_httpd|thttpd|uhttpd|uc-httpd|Embedthis|Appweb|gSOAP|Webs$|lwIP")

_PRODUCT = _any_of(
    r"(?:HP )?(?:Colou?r )?(?:LaserJet|OfficeJet|DeskJet|DesignJet|PageWide)|Brother (?:HL|MFC|DCP)-\w+",
    r"(?:Canon )?(?:imageRUNNER|imageCLASS|iR-ADV)|(?:Xerox\W+)?(?:WorkCentre|VersaLink|AltaLink|DocuCentre|Apeos\w*)",
    r"(?:KONICA MINOLTA )?bizhub|(?:Kyocera )?(?:ECOSYS|TASKalfa)|Lexmark [A-Z]{1,2}\d{3}\w*|Xerox\W+Phaser",
    r"AXIS [A-Z]?\d{3,4}\w*|(?:Network|IP) ?Camera|Hikvision|网络摄像机|网络硬盘录像机",
    r"(?:HPE? )?(?:(?-i:iLO) ?\d?|Integrated Lights-Out)|iDRAC ?\d*|Supermicro (?:BMC|IPMI)|iBMC|XClarity Controller",
    r"(?:HP )?ProCurve|NETGEAR [A-Z]{1,4}\d{3}\w*|TP-LINK|RouterOS|Cisco (?:Catalyst|Switch)|Yealink",
    r"(?:APC )?Smart-UPS|(?:UPS )?Network Management Card|APC Management Card|(?:Switched|Metered) Rack PDU",
)
# The names of firmware consoles, as a whole title or one part of it.
_CONSOLE = _any_of(
    r"Web Image Monitor|(?:Kyocera )?Command Center RX|(?:KONICA MINOLTA )?PageScope Web Connection",
    r"SyncThru Web Service",
    r"CentreWare Internet Services|TopAccess|EpsonNet Config|Integrated Dell Remote Access Controller ?\d*",
    r"RouterOS router configuration page|APC \| Log On|NETSurveillance WEB|Remote UI",
)
# What may stand beside a product's name in its own title: a model, an address, a host name, a word of the interface.
_BESIDE_PRODUCT = re.compile(
    r"\S*\d\S*|pro|mfp|series|enterprise|flow|managed|colou?r|plus|advance|network|camera|dome|ptz|switch|printer"
    r"|log|login|logon|in|on|home|status|summary|web|interface|\W+",
    re.I,
)
_DEVICE_WORDS = re.compile(
    r"toner|cartridge|\btray \d|supplies status|device status|firmware|serial number|mac address|live view|uptime"
    r"|battery|硒鼓|墨粉|纸盒|固件|序列号",
    re.I,
)
_SHORT_TEXT = 400  # characters: a login form or a frame set, not an article

_DEFAULT_TITLE = _any_of(
    r"Apache2 \w+ Default Page(?:: It works)?|(?:Apache )?HTTP Server Test Page(?: powered by:? [\w ]+)?",
    r"Test Page for (?:the )?(?:Apache|Nginx|HTTP Server)[\w !().-]*|It works!(?: Apache httpd)?",
    r"Welcome to (?:nginx|OpenResty|tengine)(?: on \w+)?!|Welcome to CentOS|Caddy works!",
    r"IIS ?\d[\d.]*(?: Welcome)?|IIS Windows(?: Server)?|Microsoft Internet Information Services \d+",
    r"Apache Tomcat(?:/[\d.]+\S*)?|Welcome to (?:WildFly|JBoss[\w ]*|Jetty[\w -]*|XAMPP)|恭喜，站点创建成功！",
)
_DEFAULT_TEXT = _any_of(r"It works!", r".{0,40}The owner of this web site has not put up any web pages yet.*")


def classify(software: str, title: str, text: str, realm: str = "") -> Kind:
    """By a front page, its Server header and its login realm. When unsure it is a site: a device is not crawled."""
    title, text = " ".join(title.split())[:300], " ".join(text[:20_000].split())
    if _FIRMWARE.match(software) or _is_product(realm) or _CONSOLE.fullmatch(realm):
        return "device"
    if _DEFAULT_TITLE.fullmatch(title) or _DEFAULT_TEXT.fullmatch(text):
        return "default-page"
    if _EMBEDDED.match(software) and _PRODUCT.search(f"{title} {realm}"):
        return "device"
    is_console = _CONSOLE.fullmatch(title) or _is_product(_CONSOLE.sub("", title), named=bool(_CONSOLE.search(title)))
    return "device" if is_console and not _is_prose(text) else "site"


def _is_product(label: str, *, named: bool = False) -> bool:
    """Whether a title or realm is a product's name and nothing else, as against words about the product."""
    if not (named or _PRODUCT.search(label)):
        return False
    return all(_BESIDE_PRODUCT.fullmatch(word) for word in _PRODUCT.sub(" ", label).split())


def _is_prose(text: str) -> bool:
    """A status page is labels and values; an article has sentences."""
    if len(re.findall(r"[a-z]{2}[.?](?: |$)|。", text)) >= 3 + len(text) // 500:
        return True
    return len(text) > _SHORT_TEXT and not _DEVICE_WORDS.search(text)
