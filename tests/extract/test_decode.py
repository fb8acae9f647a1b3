import pytest

from intranet_crawler.extract.read import read
from intranet_crawler.extract.reading import Source
from intranet_crawler.text.decode import decode, decode_text

TEXTS = {
    "gbk": "财务处关于差旅费报销的通知",
    "gb18030": "王喆的镕炉㐀，财务处关于报销的通知",
    "big5": "人事室關於年度休假的公告",
    "shift_jis": "経費精算の手続きについて",
    "euc-jp": "経費精算の手続きについて",
    "iso-2022-jp": "経費精算の手続きについて",
    "euc-kr": "출장비 정산 절차에 대한 안내",
    "windows-1251": "Расписание отпусков на следующий год",
    "koi8-r": "Расписание отпусков на следующий год",
    "windows-1252": "Le café de l’été coûte 2 €",
    "utf-8": "Größe 通知 😀",
}


@pytest.mark.parametrize("header", ["", "ISO-8859-1", "utf-8", "nonsense"])
@pytest.mark.parametrize("has_meta", [True, False])
@pytest.mark.parametrize("charset", TEXTS)
def test_readable_text_wins_over_a_blanket_header(charset, has_meta, header):
    markup = (f"<meta charset={charset}>" if has_meta else "") + f"<p>{TEXTS[charset]}"
    assert decode(markup.encode(charset), f"text/html; charset={header}", markup=True).text == markup


@pytest.mark.parametrize(
    ("text", "encoding", "header"),
    [
        ("<meta charset=gb2312>王喆的镕炉", "gbk", ""),
        ("<meta charset=x-sjis>①髙", "cp932", ""),
        ("<meta charset=big5>嘅", "big5hkscs", ""),
        ("<meta charset=gbk>财务处的通知", "utf-8", ""),
        ("<meta charset=gbk>学校", "gbk", ""),
        ("<meta charset=gbk>通知", "gbk", "iso-8859-1"),
        ("<meta charset=utf-16>é", "utf-8", ""),
        ("<meta charset=rot13>abc é", "utf-8", "unicode_escape"),
        ("<!-- <meta charset=koi8-r> --><meta charset=windows-1251>да", "cp1251", ""),
        ("<meta charset=koi8-r>да", "cp1251", "windows-1251"),
        ("<?xml version='1.0' encoding='iso-8859-2'?>ł", "iso-8859-2", ""),
        ("£5 ± 2° ½ «à côté»", "cp1252", "iso-8859-1"),
        ("Zażółć gęślą jaźń, proszę pana, dziękuję", "iso-8859-2", "iso-8859-2"),
        ("<p>通知", "utf-8-sig", "gbk"),
        ("<p>通知", "utf-16", "utf-8"),
        ("<p>通知", "utf-32", ""),
    ],
)
def test_declarations(text, encoding, header):
    assert decode(text.encode(encoding), f"text/html; charset={header}", markup=True).text == text


def test_one_broken_character_leaves_utf8_as_it_is():
    data = "财务处关于差旅费报销的通知".encode()[:-1] + b"..."
    assert decode(data) == ("财务处关于差旅费报销的通\ufffd...", "utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16le", "utf-16be", "gbk"])
def test_plain_file(encoding):
    text = "192.0.2.7 # 财务处的打印服务器\r\n"
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16be", "utf-8-sig"])
def test_a_page_saved_again_reads_the_same(encoding, line_end):
    markup = f"<title>通知</title>\n<p>{TEXTS['gbk']}\n二</p><pre>a\nb</pre><a href='通知.htm'>x</a>"
    first, second = (
        read(Source(url="http://wiki.test/", body=body, content_type="text/html"))
        for body in (markup.encode(), markup.replace("\n", line_end).encode(encoding))
    )
    second.charset = first.charset
    assert first == second
