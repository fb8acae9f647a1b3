import ssl

from tests.support.assistant import call
from tests.web.sign_in.serving import FINANCE, HR


def test_an_assistant_is_whoever_made_its_token(start, openldap, office):
    client = start({**openldap.sign_in, "required": True})
    trust = ssl.create_default_context(cafile=office.ca_file)
    found = {}
    for name in ("bob", "carol"):
        person = client()
        person.sign_in(name)
        options = {"headers": {"Authorization": f"Bearer {person.make_token()}"}, "verify": trust}
        results = call(person.url, "search", {"query": "notice"}, **options).structured_content["results"]
        found[name] = {result["title"]: result["url"] for result in results}
    assert (set(found["bob"]), set(found["carol"])) == (HR, FINANCE)
    assert call(person.url, "fetch", {"url": found["bob"]["Salaries"]}, **options).is_error
    assert "cuts" in call(person.url, "fetch", {"url": found["carol"]["Budget"]}, **options).structured_content["text"]
    for stranger in (client(), client(token="ict_wrong")):
        refusal = stranger.post("mcp", json={"jsonrpc": "2.0", "id": 1, "method": "ping"}, allow_redirects=False)
        assert (refusal.status_code, refusal.headers["WWW-Authenticate"]) == (401, "Bearer")
