"""`--opensearch` when the server is down or hangs. tests/opensearch has a real one."""

import json
import socket
from contextlib import closing

import pytest

from tests.support.product import Product
from tests.web.campus import Pages


@pytest.mark.parametrize("hangs", [False, True])
def test_the_pages_say_that_the_search_server_is_not_answering(tmp_path, hangs):
    with socket.socket() as port, closing(Product(tmp_path)) as product:
        port.bind(("127.0.0.1", 0))
        if hangs:
            port.listen()
        url = f"http://127.0.0.1:{port.getsockname()[1]}"
        pages = Pages(product, "--opensearch", "-s", f"INTRANET_OPENSEARCH_URL={url}")
        page, answer = pages.request("/search", q="notice"), pages.request("/api/search", q="notice")
        assert page.status == answer.status == 503
        assert "The search server is not answering" in page.text and url not in page.text
        assert "not answering" in json.loads(answer.text)["error"]
        assert url in pages.run.log and "Traceback" not in pages.run.log
