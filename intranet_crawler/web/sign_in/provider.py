"""An OpenID Connect provider: the authorization code flow with PKCE, and asking again about a person."""

import base64
import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from http.client import HTTPException
from typing import Any, TypeVar
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode
from urllib.request import HTTPRedirectHandler, HTTPSHandler, ProxyHandler, Request, build_opener

import msgspec
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry
from w3lib.http import basic_auth_header

from intranet_crawler.config.sign_in import OidcOptions, is_safe_for_secrets
from intranet_crawler.errors import ConfigError
from intranet_crawler.fetch.logins.secrets import read_authorities, read_secret
from intranet_crawler.web.sign_in import logger
from intranet_crawler.web.sign_in.people import MustSignInError, Person, UnavailableError, cause_of

T = TypeVar("T")
Claims = dict[str, Any]

_TIMEOUT = 5  # seconds
_LARGEST_ANSWER = 2**20
_CLOCK_SKEW = 120  # seconds
# Only those with a private key: never "none", nor one that is keyed with our own secret.
_ALGORITHMS = [*(family + bits for family in ("RS", "PS", "ES") for bits in ("256", "384", "512")), "EdDSA", "Ed25519"]


@dataclass(frozen=True)
class Attempt:
    """What ties a provider's answer to the browser that was sent there."""

    redirect_uri: str
    state: str
    nonce: str
    verifier: str


class _Metadata(msgspec.Struct):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    userinfo_endpoint: str | None = None
    scopes_supported: tuple[str, ...] = ("profile",)
    token_endpoint_auth_methods_supported: tuple[str, ...] = ("client_secret_basic",)


class _Tokens(msgspec.Struct):
    access_token: str
    id_token: str | None = None
    refresh_token: str | None = None


class _NoRedirects(HTTPRedirectHandler):
    """urllib would take the Authorization header along."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class Provider:
    """Its methods block, and raise UnavailableError."""

    def __init__(self, options: OidcOptions) -> None:
        self._options = options
        try:
            self._secret = read_secret("client_secret", options.client_secret_env, options.client_secret_file)
            https = HTTPSHandler(context=read_authorities(options.ca_file))
        except ConfigError as error:
            raise ConfigError(f"INTRANET_SIGN_IN: {error}") from None
        # A provider in the cloud may need the proxy that the environment names. Plain HTTP must not leave this machine.
        proxies = ProxyHandler(None if options.oidc.startswith("https:") else {})
        self._opener = build_opener(https, proxies, _NoRedirects)

    def check(self) -> None:
        self._keys()

    def authorization_url(self, attempt: Attempt, *, asks_consent: bool) -> str:
        """Some providers give a refresh token only if they have asked for consent (OpenID Connect Core, 11)."""
        challenge = base64.urlsafe_b64encode(hashlib.sha256(attempt.verifier.encode()).digest()).rstrip(b"=")
        parameters = {
            "response_type": "code",
            "client_id": self._options.client_id,
            "redirect_uri": attempt.redirect_uri,
            "scope": " ".join(self._scopes()),
            "state": attempt.state,
            "nonce": attempt.nonce,
            "code_challenge": challenge.decode(),
            "code_challenge_method": "S256",
        }
        if asks_consent:
            parameters["prompt"] = "consent"
        endpoint = self._metadata.authorization_endpoint
        return endpoint + ("&" if "?" in endpoint else "?") + urlencode(parameters)

    def redeem(self, attempt: Attempt, code: str) -> Person:
        """Raises MustSignInError for a code that is used up, or that is not this attempt's."""
        proof = {"code": code, "code_verifier": attempt.verifier, "redirect_uri": attempt.redirect_uri}
        tokens = self._ask_for_tokens({"grant_type": "authorization_code", **proof})
        claims = self._verified(tokens.id_token or "")
        if claims.get("nonce") != attempt.nonce:
            raise MustSignInError
        return self._person(claims, tokens)

    def refresh(self, person: Person) -> Person:
        if person.refresh_token:
            with suppress(MustSignInError):
                return self._by_refresh_token(person, person.refresh_token)
        if person.access_token:
            return self._same_as(person, _Tokens(person.access_token))
        raise MustSignInError

    def _by_refresh_token(self, person: Person, refresh_token: str) -> Person:
        tokens = self._ask_for_tokens({"grant_type": "refresh_token", "refresh_token": refresh_token})
        tokens.refresh_token = tokens.refresh_token or refresh_token
        return self._same_as(person, tokens)

    def _same_as(self, person: Person, tokens: _Tokens) -> Person:
        current = self._person(self._verified(tokens.id_token) if tokens.id_token else {}, tokens)
        if current.id != person.id:
            raise MustSignInError
        return current

    def _person(self, id_claims: Claims, tokens: _Tokens) -> Person:
        """Providers put the groups in the ID token, in the user info, or in both."""
        try:
            user_info = self._user_info(tokens.access_token)
        except (UnavailableError, MustSignInError):
            if self._groups(id_claims) is None:
                raise
            user_info = {}
        claims = id_claims | user_info
        if not claims.get("sub") or id_claims.get("sub", claims["sub"]) != claims["sub"]:
            raise MustSignInError
        user_info_has_groups = self._groups(user_info) is not None
        if not (id_claims or user_info_has_groups):
            raise MustSignInError  # nothing here says what their groups are now
        groups = self._groups(claims)
        if groups is None:
            logger.warning("The provider sent no claim %r; check groups_claim and scopes", self._options.groups_claim)
        name = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
        return Person(
            id=f"{self._metadata.issuer} {claims['sub']}",
            name=name,
            display_name=str(claims.get("name") or name),
            groups=groups or frozenset(),
            refresh_token=tokens.refresh_token,
            access_token=tokens.access_token if user_info_has_groups and not tokens.refresh_token else None,
        )

    def _groups(self, claims: Claims) -> frozenset[str] | None:
        """The claim's name may be a path, such as realm_access.roles."""
        value: Any = claims
        name = self._options.groups_claim
        for step in [name] if name in claims else name.split("."):
            value = value.get(step) if isinstance(value, dict) else None
        if isinstance(value, str):
            return frozenset({value})
        if isinstance(value, list):
            return frozenset(group for group in value if isinstance(group, str))
        return None

    def _verified(self, id_token: str) -> Claims:
        """OpenID Connect Core, 3.1.3.7."""
        client_id = self._options.client_id
        expected = jwt.JWTClaimsRegistry(
            leeway=_CLOCK_SKEW,
            iss={"essential": True, "value": self._metadata.issuer},
            aud={"essential": True, "value": client_id},
            azp={"value": client_id},
            sub={"essential": True},
            exp={"essential": True},
        )
        registry = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
        try:
            claims = jwt.decode(id_token, self._keys(), registry=registry).claims
            expected.validate(claims)
        except (JoseError, ValueError) as error:
            raise UnavailableError(f"the provider's ID token is not valid: {error}") from None
        return claims

    def _keys(self) -> KeySet:
        """Fetched each time, so that a new or a withdrawn key counts at once."""
        url = self._metadata.jwks_uri
        try:
            return KeySet.import_key_set({"keys": self._fetch(Request(url), Claims)["keys"]})
        except (JoseError, KeyError, TypeError, ValueError):
            raise UnavailableError(f"{url} has no keys that can be used") from None

    def _scopes(self) -> list[str]:
        scopes = self._options.scopes
        if scopes is None:
            useful = ("profile", "email", "groups", self._options.groups_claim, "offline_access")
            scopes = tuple(scope for scope in useful if scope in self._metadata.scopes_supported)
        return list(dict.fromkeys(["openid", *scopes]))

    def _ask_for_tokens(self, grant: Mapping[str, str]) -> _Tokens:
        form, headers = dict(grant), {}
        if "client_secret_basic" in self._metadata.token_endpoint_auth_methods_supported:
            login = basic_auth_header(quote_plus(self._options.client_id), quote_plus(self._secret))  # RFC 6749, 2.3.1
            headers["Authorization"] = login.decode()
        else:
            form |= {"client_id": self._options.client_id, "client_secret": self._secret}
        body = urlencode(form, errors="replace").encode()
        return self._fetch(Request(self._metadata.token_endpoint, body, headers), _Tokens)

    def _user_info(self, access_token: str) -> Claims:
        url = self._metadata.userinfo_endpoint
        return self._fetch(Request(url, headers={"Authorization": f"Bearer {access_token}"}), Claims) if url else {}

    @cached_property
    def _metadata(self) -> _Metadata:
        issuer = self._options.oidc.rstrip("/")
        metadata = self._fetch(Request(f"{issuer}/.well-known/openid-configuration"), _Metadata)
        if metadata.issuer.rstrip("/") != issuer:
            raise UnavailableError(f"the provider calls itself {metadata.issuer}; give that as oidc")
        urls = metadata.authorization_endpoint, metadata.token_endpoint, metadata.jwks_uri, metadata.userinfo_endpoint
        for url in filter(None, urls):
            if not is_safe_for_secrets(url):
                raise UnavailableError(f"the provider names {url}, which is not HTTPS")
        return metadata

    def _fetch(self, request: Request, answer_type: type[T]) -> T:
        request.add_header("Accept", "application/json")
        try:
            with self._opener.open(request, timeout=_TIMEOUT) as response:
                return msgspec.json.decode(response.read(_LARGEST_ANSWER), type=answer_type)
        except HTTPError as error:
            with error:
                raise _meaning_of(error, request) from None
        except (OSError, HTTPException, msgspec.DecodeError) as error:
            cause = cause_of(error.__context__ or error)  # urllib wraps what went wrong
            raise UnavailableError(f"the provider cannot be asked: {request.full_url}: {cause}") from None


def _meaning_of(error: HTTPError, request: Request) -> Exception:
    """Either the person's grant has ended, or there is something for the operator to mend."""
    code = ""
    with suppress(OSError, HTTPException, ValueError, LookupError, TypeError):
        code = str(json.loads(error.read(_LARGEST_ANSWER))["error"])
    is_refused = error.code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
    if code == "invalid_grant" or (is_refused and request.get_header("Authorization", "").startswith("Bearer ")):
        return MustSignInError()
    hint = "; check client_id and its secret" if code == "invalid_client" else ""
    return UnavailableError(f"the provider answered {error.code} {code or error.reason} at {request.full_url}{hint}")
