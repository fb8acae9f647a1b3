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
    # "File not found when printing" is an article, and so is one whose heading says more than its title's part.
    lead = headings[0] if headings else text.partition("\n")[0]
    titles = [] if headings else map(str.strip, _PARTS_OF_A_TITLE.split(title))
    verdicts = list(filter(_ERROR.fullmatch, [lead, *titles]))
    if all(verdict.isdigit() for verdict in verdicts):  # as likely a room or a ticket
        return bool(verdicts) and (text.isdigit() or bool(_TROUBLE.search(text)))
    return True


def is_error_page(url: str, text: str) -> bool:
    """For a page that a redirect has led to."""
    return len(text) <= 3 * _SHORT and names_an_error(url)
