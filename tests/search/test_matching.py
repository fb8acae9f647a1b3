"""Which pages a query finds, and what it highlights in them."""

import pytest

# The query, the page's text, and what is highlighted.
MATCHES = [
    ("run", "The running club runs a rung", ["running", "runs"]),
    ("policies", "Our policy on police", ["policy"]),
    ("short", "One sentence. A short text is shown whole.", ["short"]),
    ("happy", "Happy happenings", ["Happy"]),
    ("CAFE", "At the Café", ["Café"]),
    ("café", "At the cafe", ["cafe"]),
    ("cafe menu", "Cafe\u0301 and its menu", ["Cafe\u0301", "menu"]),
    ("strasse 5", "Große Straße Nr. 5", ["Straße", "5"]),
    ("lodz", "İstanbul to Łódź", ["Łódź"]),
    ("office hours", "The oﬃce and its ho\xadurs", ["oﬃce", "ho\xadurs"]),
    ("vpn", "ＶＰＮ設定", ["ＶＰＮ"]),
    ("отпуск", "Заявление на ОТПУСК", ["ОТПУСК"]),
    ("C++", "C and C++", ["C++"]),
    ("c#", "C, C# and C++", ["C#"]),
    ("e-mail", "Send an e-mail or mail", ["e-mail"]),
    ("wifi", "Wi-Fi, or WiFi", ["Wi-Fi", "WiFi"]),
    ("e-mail", "An email", ["email"]),
    ("obrien", "O’Brien's room", ["O’Brien"]),
    ("employee's", "An employee", ["employee"]),
    ("李四", "李\u3000四", ["李\u3000四"]),
    ("长江", "\u2ed3江", ["\u2ed3江"]),
    ("max_size", "Set max_size first", ["max_size"]),
    ("--force", "Add --force", ["force"]),
    ('"running club"', "A club, the running club", ["running club"]),
    ("“running club”", "The running club", ["running club"]),
    ('club "meets', "The club meets", ["club", "meets"]),
    ("(club*", "The club", ["club"]),
    ("this OR that", "this or that", ["this", "or", "that"]),
    ("报销", "2024年差旅费报销流程", ["报销"]),
    ("报销", "請於月底前完成報銷", ["報銷"]),
    ("報銷", "差旅费报销", ["报销"]),
    ("头发", "頭髮", ["頭髮"]),
    ("里面", "裡面和裏面", ["裡面", "裏面"]),
    ("差", "差旅费", ["差"]),
    ("旅", "差旅费", ["旅"]),
    ("费", "差旅费", ["费"]),
    ("2024年", "2024年差旅费", ["2024年"]),
    ("vpn帐号", "申请VPN帐号的方法", ["VPN帐号"]),
    ("申请vpn", "如何申请 VPN", ["申请 VPN"]),
    ("差旅费报销流程", "差旅费的报销和审批流程", ["差旅费", "报销", "流程"]),
    ("报销，流程", "流程：先报销", ["流程", "报销"]),
    ("工人", "⼯⼈", ["⼯⼈"]),
    ("𠮷野", "𠮷野家", ["𠮷野"]),
    ("サーバー", "新しいサーバーの設定", ["サーバー"]),
    ("ｻｰﾊﾞｰ", "サーバーの設定", ["サーバー"]),
    ("東京", "東京都に住む", ["東京"]),
    ("도서관", "학교 도서관에서 공부", ["도서관"]),
]
MISSES = [
    ("报销", "销售报告和报纸"),
    ("报销", "周报，销售"),
    ("差旅费", "差旅，旅费"),
    ("报销", "周报\t销售"),
    ('"差旅费报销"', "差旅费的报销"),
    ('"club running"', "The running club"),
    ("club chess", "The running club"),
    ("club -running", "The club runs"),
    ("流程 -报销", "報銷流程"),
    ("C++", "Vitamin C"),
    ("-chess", "The running club"),
    ("main:club", "The running club"),
    ("", "The running club"),
    ('"', "The running club"),
]


@pytest.mark.parametrize(("query", "text", "highlighted"), MATCHES)
def test_match(shelf, query, text, highlighted):
    shelf.add("/", text)
    (hit,) = shelf.search(query).hits
    assert hit.snippet == text
    assert [text[start:end] for start, end in hit.highlights] == highlighted


@pytest.mark.parametrize(("query", "text"), MISSES)
def test_miss(shelf, query, text):
    shelf.add("/", text)
    assert shelf.found(query) == []


@pytest.mark.parametrize(
    ("query", "text"), [("助学金", "申请助学\n金"), ('"助 学金"', "助学 \n 金"), ("refunds", "A re-\nfund")]
)
def test_a_word_is_found_across_a_line_end(shelf, query, text):
    shelf.add("/", text)
    (hit,) = shelf.search(query).hits
    assert [end for _, end in hit.highlights] == [len(text)]


def test_words_stand_apart_only_if_no_page_has_them_together(shelf):
    shelf.add("/together", "差旅费报销")
    shelf.add("/apart", "差旅费的报销")
    assert shelf.found("差旅费报销") == ["/together"]


def test_an_excluded_phrase_leaves_its_words_alone(shelf):
    shelf.add("/phrase", "club parking rules")
    shelf.add("/words", "club rules on parking")
    assert shelf.found('club -"parking rules"') == ["/words"]


def test_snippet_is_the_passage_with_most_of_the_query(shelf):
    filler = "Nothing of interest here. " * 40
    shelf.add("/", f"A permit. {filler}Buy a parking permit at the gate. {filler}", menu="Parking permit")
    (hit,) = shelf.search("parking permit").hits
    assert hit.snippet.startswith("… Buy a parking permit at the gate.")
    assert hit.snippet.endswith(" …")
    assert len(hit.snippet) < 230
    assert [hit.snippet[start:end] for start, end in hit.highlights] == ["parking", "permit"]


def test_snippet_of_a_match_in_the_title_is_the_opening(shelf):
    shelf.add("/", "Forms are\ndue monthly.", title="Travel expenses", menu="Home")
    (hit,) = shelf.search("expense").hits
    assert (hit.snippet, hit.highlights, hit.title_highlights) == ("Forms are due monthly.", [], [(7, 15)])


PLACES = {
    "wiki": "http://wiki.corp.example/",
    "hr": "http://wiki.corp.example/hr/leave.pdf",
    "hr2": "http://wiki.corp.example/hr2/",
    "lab": "https://lab.corp.example:8443/",
    "ftp": "ftp://files.example/a.docx",
}


@pytest.mark.parametrize(
    ("query", "options", "expected"),
    [
        ("word site:wiki.corp.example", {}, "wiki hr hr2"),
        ("word SITE:Corp.Example", {}, "wiki hr hr2 lab"),
        ("word site:wiki", {}, "wiki hr hr2"),
        ("word site:wiki.corp.example/hr", {}, "hr"),
        ("word site:http://wiki.corp.example/hr/", {}, "hr"),
        ("word site:lab.corp.example:8443", {}, "lab"),
        ("word site:lab.corp.example site:files.example", {}, "lab ftp"),
        ("word site:192.0.2.0/24", {}, "wiki hr hr2 lab ftp"),
        ("word -site:corp.example", {}, "ftp"),
        ("word site:%%[", {}, ""),
        ("word type:pdf", {}, "hr"),
        ("word filetype:DOCX", {}, "ftp"),
        ("word type:word type:application/pdf", {}, "hr ftp"),
        ("word -type:html", {}, "hr ftp"),
        ("word type:nonsense", {}, ""),
        ("type:pdf", {}, "hr"),
        ("site:wiki.corp.example -hr2", {}, "wiki hr"),
        ("word site:corp.example", {"site": "https://lab.corp.example:8443"}, "lab"),
        ("word", {"kind": "pdf"}, "hr"),
    ],
)
def test_filters(shelf, query, options, expected):
    types = {"hr": "application/pdf", "ftp": "application/vnd.openxmlformats-officedocument.wordprocessingml.document"}
    for name, url in PLACES.items():
        shelf.add(url, f"word {name}", content_type=types.get(name, "text/html"))
    assert {hit.url for hit in shelf.search(query, **options).hits} == {PLACES[name] for name in expected.split()}
