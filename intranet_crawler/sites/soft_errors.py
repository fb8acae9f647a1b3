"""Error pages that answer 200. Such a page is short, and says nothing but that something went wrong."""

import re

from intranet_crawler.scope import urls

_SHORT = 500  # characters of main text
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


def names_an_error(url: str) -> bool:
    """For the target of a redirect. A link may lead to a manual's own /errors/."""
    return url.startswith(urls.WEB) and bool(_ERROR_URL.search(urls.split(url)[1]))


def says_not_found(title: str, headings: list[str], text: str) -> bool:
    if len(text) > _SHORT:
        return False
    if _APOLOGY.search(text):
        return True
    verdicts = list(filter(_ERROR.fullmatch, _leads(title, headings, text)))
    if all(verdict.isdigit() for verdict in verdicts):  # as likely a room or a ticket
        return bool(verdicts) and (text.isdigit() or bool(_TROUBLE.search(text)))
    return True


def says_access_denied(title: str, headings: list[str], text: str) -> bool:
    if len(text) > _SHORT:
        return False
    return bool(_NO_PERMISSION.search(text)) or any(map(_DENIAL.fullmatch, _leads(title, headings, text)))


def _leads(title: str, headings: list[str], text: str) -> list[str]:
    """What a page says first. "File not found when printing" is an article, as is one whose heading says more."""
    if headings:
        return headings[:1]
    return [text.partition("\n")[0], *map(str.strip, _PARTS_OF_A_TITLE.split(title))]


def is_error_page(url: str, text: str) -> bool:
    """For a page that a redirect has led to."""
    return len(text) <= 3 * _SHORT and names_an_error(url)
