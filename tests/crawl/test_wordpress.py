from urllib.request import ProxyHandler, build_opener

from tests.support.wordpress import PASSWORD, POSTS, wordpress


def test_an_editors_login_reads_every_post_and_changes_no_row(product, tmp_path_factory):
    product.env["BLOG_PASSWORD"] = PASSWORD
    with wordpress(tmp_path_factory.mktemp("wp")) as blog:
        build_opener(ProxyHandler({})).open(blog.url).read()  # the first visit of all finishes the installation
        before = blog.contents()
        login = {"auth": "form", "login_url": blog.url + "/wp-login.php", "user": "editor"}
        log = product.crawl(blog.url + "/", INTRANET_SITES={blog.url: login | {"password_env": "BLOG_PASSWORD"}})
        after = blog.contents()

    assert [row for table in after for row in set(after[table]) ^ set(before[table])] == []

    titles = " ".join(page["title"] + " " for page in product.pages().values())
    assert [n for n in range(1, POSTS + 1) if f"Memo {n} " not in titles] == []
    assert "into administration" in log and "with a token" in log
