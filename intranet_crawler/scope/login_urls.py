"""Tells the URL of a login page from that of an article about logging in."""

import re
from urllib.parse import unquote

from intranet_crawler.scope import urls

# A program runs other words into the name, as in "doLogin" and "login_form". A title has hyphens or spaces between.
_BEFORE = r"(?:\w+:)?(?:(?i:wp|user|sso|admin|do)-?|[a-z]+_|[A-Za-z]+(?=[LS]))?"
_AFTER = r"(?:\d|[A-Z][a-z]+|[-_]?(?:form|page))?"
_PAGE = re.compile(rf"{_BEFORE}(?i:(?:log|sign)[-_]?[io]n){_AFTER}|sso|SSO|auth|authori[sz]e")
_FOLDER = re.compile(r"log-?[io]n|sign[-_]?[io]n|sso|auth|saml2?|oauth2?|adfs|openid-connect", re.I)
_ARTICLES = re.compile(r"docs?|documentation|help|manuals?|kb|faq|guides?", re.I)
_PROTOCOL = re.compile(r"(?:^|&)(?:SAMLRequest=|client_id=.*&(?:redirect_uri|response_type)=|response_type=code)")
_ROUTE_KEYS = ("do", "action", "act", "op", "page", "title", "r", "route", "mod", "mode", "module", "a")


def is_login_url(url: str) -> bool:
    """Whether a URL is named as a login page is, or carries a request of SAML or OAuth."""
    if not url.startswith(urls.WEB):
        return False
    path, _, query = urls.split(url)[1].partition("?")
    if _PROTOCOL.search(query) or any(map(is_login_parameter, query.split("&"))):
        return True
    *folders, name = _names_in(path)
    stem, _, extension = name.partition(".")
    if _PAGE.fullmatch(stem):
        return True
    is_article = "-" in stem or any(map(_ARTICLES.fullmatch, folders)) or ("htm" in extension and stem != "index")
    return not is_article and any(map(_FOLDER.fullmatch, folders))


def is_among_articles(url: str) -> bool:
    *folders, _ = _names_in(urls.split(url)[1].partition("?")[0])
    return any(map(_ARTICLES.fullmatch, folders))


def _names_in(path: str) -> list[str]:
    return [segment.partition(";")[0] for segment in unquote(path).strip("/").split("/")]


def is_login_parameter(parameter: str) -> bool:
    """For a script that serves every page: `do=login` is one, and `next=/login` is not."""
    key, _, value = unquote(parameter).partition("=")
    if value and key.lower() not in _ROUTE_KEYS:
        return False
    return bool(_PAGE.fullmatch((value or key).rpartition("/")[2]))
