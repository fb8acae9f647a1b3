"""What a page says that it is: an error, a notice, a login page or a list."""

import re
from collections.abc import Collection

from intranet_crawler.scope import urls
from intranet_crawler.scope.actions.names import PEOPLE
from intranet_crawler.scope.login_urls import is_login_url
from intranet_crawler.sites.evidence import Page
from intranet_crawler.text.wording import width

HTML = "text/html"
FEEDS = ("application/rss+xml", "application/atom+xml")
_SHORT = 600  # characters of main text; a prompt, an error or a notice says little
_SENTENCE = 40  # cells; "Try the search." is no sentence of a page's own
_PARTS_OF_A_TITLE = re.compile(r"\s+[-|\u2013\u2014·»]\s+|[:：|_!！]")
_ERROR = re.compile(
    r"(?:(?:oops|sorry|http|error|fehler|erreur|404)\W*)*"
    r"(?:(?:the |this |that )?(?:requested )?(?:page|file|document|article|content|resource|item|url) )?"
    r"(?:(?:was |is )?not found|(?:can ?not|could ?not|can.t|couldn.t) be found|does(?: not|n.t) exist|404(?: error)?"
    r"|(?:seite )?nicht gefunden|page (?:introuvable|non trouvée)|p[aá]gina (?:no|não) encontrada"
    r"|pagina (?:non trovata|niet gevonden)|страница не найдена|ページが見つかりません"
    r"|(?:页面|网页|文件|頁面|網頁)(?:不存在|未找到|没有找到)|(?:找不到|无法找到|未找到)该?(?:页面?|网页|頁面|網頁))"
    r"(?:\W*404)?\W*",
    re.I,
)
_APOLOGY = re.compile(
    r"^(?:\W*(?:oops|sorry|we are sorry|we.re sorry|unfortunately)\W*(?:but )?)?"
    r"(?:the|this|that) (?:requested (?:page|url|document|article|resource)|(?:page|document|article) (?:that )?you"
    r" (?:requested|asked for|(?:are|were) looking for|have requested))"
    r" (?:was not found|(?:can ?not|could ?not|can.t|couldn.t) be found|does(?: not|n.t) exist|no longer exists)"
    r"|^(?:(?:很?抱歉|对不起)\W*)?[您你]所?要?(?:访问|请求|查找)的(?:页面|网页|文章|内容|资源)(?:不存在|未找到|已被?删除)",
    re.I | re.M,
)
# A whole line, about whatever the site calls its pages.
_ABSENCE = re.compile(
    r"^\W*(?:(?:oops|sorry|error)\W*)*(?:(?:the|this|that) )?(?:[a-z]+ ){1,5}"
    r"(?:does(?: not|n.t) exist|no longer exists|(?:was |is )?not found|(?:can ?not|could ?not|can.t) be found)"
    r"(?: or (?:has been|was) \w+)?\W*$"
    r"|^\W*(?:(?:很?抱歉|对不起)\W*)?\w{0,10}(?:不存在|未找到)(?:\W?或\w{1,8})?\W*$",
    re.I | re.M,
)
_DENIAL = re.compile(
    r"(?:(?:oops|sorry|http|error|40[13])\W*)*"
    r"(?:(?:access|permission)s? (?:is )?(?:denied|forbidden|restricted|refused|error|required)|forbidden|no access"
    r"|(?:un|not )authori[sz]ed(?: access)?|restricted (?:access|area|page|content)|insufficient (?:permissions|rights)"
    r"|(?:log ?-?in|sign ?-?in|authentication|authori[sz]ation) required|zugriff verweigert|accès (?:refusé|interdit)"
    r"|acc?ess?o (?:d?e?negado|negato)|доступ запрещ[её]н|アクセスが拒否されました"
    r"|(?:拒绝|禁止|无权限?|拒絕)(?:访问|存取)|访问(?:被拒绝?|受限)|[权權]限不足|[没无]有?(?:访问)?权限)"
    r"(?:\W*40[13])?\W*",
    re.I,
)
_NO_PERMISSION = re.compile(
    r"^(?:\W*(?:oops|sorry|unfortunately|access denied)\W*(?:but )?)?"
    r"(?:you(?: do not| don.t|'re not| are not| have no| lack) (?:have )?(?:the |sufficient |enough )?"
    r"(?:permissions?|rights|privileges|access|authori[sz]ed|allowed|permitted)\b"
    r"|you (?:must|need to|have to) (?:be )?(?:log|sign)(?:g?ed)? ?in to (?:view|see|access|read)"
    r"|access to this \w+ (?:is|has been) (?:denied|forbidden|restricted))"
    r"|^(?:(?:很?抱歉|对不起)\W*)?[您你](?:没有|无)\w{0,12}权",
    re.I | re.M,
)
_TROUBLE = re.compile(r"\b(?:found|find|exists?|error|sorry|oops|lost|missing)\b|不存在|找不到|未找到|错误|抱歉", re.I)
_ERROR_URL = re.compile(
    r"/(?:(?:page|file)?[-_]?not[-_]?found|(?:custom|generic|default|server)?[-_]?errors?[-_]?(?:page|40\d|50\d)?|404|500)"
    r"(?:\.\w+|/)?(?:\?|$)|[?&]aspxerrorpath=|\?404;",
    re.I,
)
_NOTICE = re.compile(r"maint|outage|unavailable|offline|\bdown|sorry|status|error|upgrad|notice|\b50\d\b|weihu", re.I)
_OUT_OF_SERVICE = re.compile(r"maintenance|outage|unavailable|offline|back (?:soon|shortly)|维护|維護|暂停服务", re.I)
# Of a program. A bare "error" may just as well be a refusal, or a page that is gone.
_FAILURE = re.compile(
    r"database|sql|connect|exception|traceback|timed? ?out|(?:fatal|internal|server|runtime|application) error"
    r"|数据库|資料庫|连接|異常|异常|超时|繁忙|(?:系统|服务器|内部)错误",
    re.I,
)
_INVITATION = re.compile(r"\b(?:log|sign)[ -]?[io]n\b|authenticat|登[录陆錄入]|身份[认認][证證]", re.I)
_ACCOUNT_FORM = re.compile(rf"{_INVITATION.pattern}|\b(?:sign[ -]?up|regist(?:er|ration)|account)\b|注册|註冊", re.I)
_PERSON = re.compile(rf"[/?&=](?:{PEOPLE.pattern}|u|uid|memberlist|viewprofile)(?:[/=:]|\.\w+\?)|/[~@]", re.I)
_FEWEST_ENTRIES = 3  # of a list, where no heading marks them
_LONGEST_EXCERPT = 600  # characters, likewise
_SHORTEST_TITLE = 8
_MOSTLY = 0.6


def is_short(page: Page) -> bool:
    return len(page.main_text) <= _SHORT


# Errors and notices


def names_an_error(url: str) -> bool:
    """For the target of a redirect. A link may lead to a manual's own /errors/."""
    return url.startswith(urls.WEB) and bool(_ERROR_URL.search(urls.split(url)[1]))


def names_a_notice(url: str) -> bool:
    return bool(_NOTICE.search(url.partition("?")[0]))


def is_out_of_service(title: str, text: str) -> bool:
    return len(text) <= _SHORT and bool(_OUT_OF_SERVICE.search(f"{title}\n{text}"))


def failure_in(page: Page, new_lines: list[str]) -> str:
    """How its message begins, if it has one; what follows may differ each time. A menu's "Databases" is none."""
    if sum(map(len, new_lines)) > 3 * _SHORT:
        return ""
    labels = "\n".join(link.text for link in page.links)
    for line in new_lines:
        if any(sign not in labels for sign in (*_FAILURE.findall(line), *_OUT_OF_SERVICE.findall(line))):
            return line[:_SENTENCE]
    return ""


def is_error_page(page: Page, url: str, redirected_from: str) -> bool:
    """For a page that a redirect has led to. A bare number in its URL is as likely a room's or a ticket's."""
    if len(page.main_text) > 3 * _SHORT or not names_an_error(url) or names_an_error(redirected_from):
        return False
    return names_a_notice(url) or bool(_TROUBLE.search(f"{url} {page.title} {page.main_text}"))


def says_not_found(page: Page) -> bool:
    if not is_short(page):
        return False
    return bool(_APOLOGY.search(page.main_text) or _ABSENCE.search(page.main_text)) or _leads_with_an_error(page)


def may_be_an_article(page: Page) -> bool:
    """For a page that says "not found". A help article quotes such a message, and goes on to say what to do."""
    if _APOLOGY.search(page.main_text):
        return False
    return max(map(width, page.main_text.split("\n"))) > _SENTENCE or not _leads_with_an_error(page)


def _leads_with_an_error(page: Page) -> bool:
    verdicts = list(filter(_ERROR.fullmatch, _leads(page)))
    if all(verdict.isdigit() for verdict in verdicts):  # as likely a room or a ticket
        return bool(verdicts) and (page.main_text.isdigit() or bool(_TROUBLE.search(page.main_text)))
    return True


def _leads(page: Page) -> list[str]:
    """What a page says first. "File not found when printing" is an article, as is one whose heading says more."""
    if page.headings:
        return page.headings[:1]
    return [page.main_text.partition("\n")[0], *map(str.strip, _PARTS_OF_A_TITLE.split(page.title))]


# Logins


def is_denial(page: Page) -> bool:
    """It answers 200, and says nothing but that its visitor may not see it."""
    if page.content_type != HTML or not is_short(page):
        return False
    return denies_permission(page.main_text) or any(map(_DENIAL.fullmatch, _leads(page)))


def denies_permission(text: str) -> bool:
    return bool(_NO_PERMISSION.search(text))


def may_sign_in(page: Page) -> bool:
    """Besides password forms: pages that ask for the name first, offer a button, refuse, or are built by scripts."""
    if page.asks_password or page.script_shell or is_denial(page):
        return True
    if not is_short(page) or _NOTICE.search(page.text):
        return False
    return is_login_url(page.refresh) or bool(_INVITATION.search(f"{page.title}\n{page.main_text}"))


def may_lead_to_a_login(page: Page) -> bool:
    """For a page that stands in the place of a whole site's. One that forwards the browser is taken as a redirect."""
    is_notice = _NOTICE.search(page.text) or names_a_notice(page.refresh)
    return (bool(page.refresh) and not is_notice) or may_sign_in(page)


def is_closed_door(page: Page) -> bool:
    """A private wiki answers 200, with an invitation to log in that it keeps out of indexes."""
    return page.noindex and is_short(page) and not page.script_shell and may_sign_in(page)


def names_an_account(page: Page) -> bool:
    return any(map(_ACCOUNT_FORM.search, _leads(page)))


# Lists


def is_a_file(url: str, content_type: str) -> bool:
    """As against a page that a program puts together."""
    if not url.startswith(urls.WEB):
        return True
    return "?" not in url and (url.endswith((".html", ".htm")) or not content_type.startswith("text/"))


def is_list(page: Page, url: str) -> bool:
    """It quotes other pages and leads to them, as a tag's page does.

    People look for a table of contents that someone wrote, so only a generated page is judged by its bare links.
    """
    if page.content_type != HTML:
        return page.content_type in FEEDS
    is_generated = not is_a_file(url, HTML) and bool("?" in url or page.generator)
    text, headings = page.main_text, page.headings
    home = urls.split(url)[0] + "/"
    onward = [link for link in page.links if link.url.startswith(home) and link.url not in (url, page.canonical)]
    labels = {link.text for link in onward}
    titles = {heading for heading in headings if heading in labels}
    if not (titles or is_generated):
        return False
    # Each post of a thread stands under a link to its author.
    labels -= {link.text for link in onward if _PERSON.search(link.url, len(home) - 1)}
    titles &= labels
    lines = text.split("\n")
    # A chapter whose title leads back to the contents has headings of its own below that.
    is_mostly_titles = 2 * len(titles) >= len(headings) or len(titles) >= _FEWEST_ENTRIES
    is_chapter = len(titles) == 1 and headings[0] in titles
    if titles and is_mostly_titles and not is_chapter:
        return sum(_entries(lines, titles, headings)) > _MOSTLY * len(text)
    if not is_generated:
        return False
    titles = {line for line in lines if len(line) >= _SHORTEST_TITLE and line in labels}
    excerpts = [size for size in _entries(lines, titles, headings) if size <= _LONGEST_EXCERPT]
    # A ticket's fields are links too, and its text follows the last of them.
    are_alike = len(excerpts) >= _FEWEST_ENTRIES and 2 * max(excerpts) < sum(excerpts)
    return are_alike and sum(excerpts) > _MOSTLY * len(text)


def _entries(lines: list[str], titles: set[str], headings: Collection[str]) -> list[int]:
    """The size of each stretch from a title to the next title or heading."""
    sizes: list[int] = []
    ends = set(headings)
    is_inside = False
    for line in lines:
        if line in titles:
            sizes.append(0)
            is_inside = True
        elif line in ends:
            is_inside = False
        if is_inside:
            sizes[-1] += len(line) + 1
    return sizes
