import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intranet_crawler.config.lists.cells import LineError, rows_of
from intranet_crawler.config.lists.names import names_in
from intranet_crawler.config.lists.reader import read_exclusions, read_names, read_targets
from intranet_crawler.config.lists.targets import targets_in
from intranet_crawler.errors import ConfigError
from intranet_crawler.scope.targets import parse_target


@pytest.fixture
def saved(tmp_path):
    def save(content, name="list.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return f"@{tmp_path / name}"

    return save


@pytest.mark.parametrize(
    ("value", "targets"),
    [
        ("", ""),
        ("192.0.2.0/24,wiki  Wiki2\n*.corp.example;wiki", "192.0.2.0/24 wiki Wiki2 *.corp.example"),
        (["192.0.2.1", "a, b"], "192.0.2.1 a b"),
        ("192.0.2.10 - 40, 192.0.2.50 – 192.0.2.60", "192.0.2.10-40 192.0.2.50-192.0.2.60"),
        ("192.0.2.0 255.255.255.0 192.0.2.0 / 25", "192.0.2.0/255.255.255.0 192.0.2.0/25"),
        ("１９２．０．２．１，wiki：8080、hr", "192.0.2.1 wiki:8080 hr"),
        ("2001:db8::1 - 2001:db8::9,[::1]:8080,fd00::a", "2001:db8::1-2001:db8::9 [::1]:8080 fd00::a"),
        ("http://a/x,1,2.html,http://b/", "http://a/x,1,2.html http://b/"),
        ("http://a/?ids=1,2,192.0.2.1", "http://a/?ids=1,2 192.0.2.1"),
        ("http://a/hr/,wiki,http://b,hr", "http://a/hr/ wiki http://b hr"),
        ("http://a/（一）.html", "http://a/（一）.html"),
        ("192.0.2.1.nip.example", "192.0.2.1.nip.example"),
    ],
)
def test_typed_lists(value, targets):
    assert read_targets(value) == targets.split()


@pytest.mark.parametrize("value", ["192.0.2.300", "192.0.2", "192.0.2.x", "192.0.2.1O", "192.0.2.0/33", "a/b", "@"])
def test_a_typed_mistake_is_named(value):
    with pytest.raises(ConfigError, match=value):
        read_targets(f"wiki,{value}")


PATHS_WITH_SPACES = [
    r"\\files\public\Staff Wiki",
    r"\\files\Shared Files\Minutes of Meetings",
    "\\\\files\\public\\staff wiki\\",
    r"\\files\public\old notes\annual report.pdf",
    r"\\files\public\规章 制度（二）",
    "\\\\files\\public\\规章\u3000制度",
    "ftp://files/pub/Staff Wiki",
    "http://wiki/staff pages/",
]


@pytest.mark.parametrize("path", PATHS_WITH_SPACES)
@pytest.mark.parametrize("read", [read_targets, read_exclusions])
def test_a_space_in_a_path_belongs_to_it(read, path, saved):
    assert read(path) == read([path]) == [path]
    assert read(f"hr, {path} http://a/") == ["hr", path, "http://a/"]
    for content in ("{} # new\n192.0.2.1", "URL,Owner\n{},Ann Lee\n192.0.2.1,Bo", "{}   Finance\n192.0.2.1   Sales"):
        assert read(saved(content.format(path))) == [path, "192.0.2.1"]


@pytest.mark.parametrize(
    "path",
    [
        r"\\files\public\staff wiki",
        r"\\files\logs\Host 192.0.2.1",
        "smb://files/public/Old notes.bak",
        "http://a/Staff Wiki",
        "http://a/site plan.png",
    ],
)
def test_a_word_that_may_be_a_host_or_the_end_of_a_path_is_refused(path, saved):
    for value in (path, saved(path)):
        with pytest.raises(ConfigError, match="belongs to the path"):
            read_targets(value)
    assert read_targets(f'"{path}" hr') == [path, "hr"]
    assert read_targets(saved(f'"{path}"')) == [path]


def test_a_finished_path_takes_no_more_words():
    typed = (
        r"http://a/hr/ wiki http://a/x.html pay http://a/x 192.0.2.0/24 http://b hr \\files\a\ ops \\files\b \\files\c"
    )
    assert read_targets(typed) == typed.split()


def test_quotes_keep_the_commas_of_a_folder():
    with pytest.raises(ConfigError, match="belongs to the path"):
        read_targets(r"\\files\home\Lee, Ann")
    assert read_targets(r""" "\\files\home\Lee, Ann's files",wiki""") == [r"\\files\home\Lee, Ann's files", "wiki"]


FILES = {
    "comments": ("# offices\n192.0.2.1 # was 192.0.2.2, gone\n\nwiki\nFILES01\n", "192.0.2.1 wiki FILES01"),
    "only a comment": ("# none yet\n", ""),
    "several a line": (
        "192.0.2.1, 192.0.2.2 hr.corp.example\nwiki,pay",
        "192.0.2.1 192.0.2.2 hr.corp.example wiki pay",
    ),
    "title": ("Servers to crawl\n192.0.2.1\n", "192.0.2.1"),
    "heading": ("address\n192.0.2.1\nwiki\n", "192.0.2.1 wiki"),
    "one description": ("192.0.2.0/24 Finance\n", "192.0.2.0/24"),
    "descriptions": ("192.0.2.1 finance\n192.0.2.2 sales\n", "192.0.2.1 192.0.2.2"),
    "no header": ("Finance,192.0.2.0/25\nPrinter #2,192.0.2.200\n", "192.0.2.0/25 192.0.2.200"),
    "title with a range": ("Plan of 10.0.0.0/8,\n,\nDept,Subnet\nfinance,192.0.2.0/24\n", "192.0.2.0/24"),
    "numbered": ("#,Name,IP\n1,Finance,192.0.2.1\n2,HR,192.0.2.2\n", "192.0.2.1 192.0.2.2"),
    "numbered ranges": (
        "#,Start,End\n1,192.0.2.1,192.0.2.9\n2,192.0.2.21,192.0.2.29",
        "192.0.2.1-192.0.2.9 192.0.2.21-192.0.2.29",
    ),
    "gateway": ("Gateway;Subnet;DNS\n192.0.2.1;192.0.2.0/25;192.0.2.200\n", "192.0.2.0/25"),
    "mask column": ("Mask\tNetwork\n255.255.255.0\t192.0.2.0\n", "192.0.2.0/255.255.255.0"),
    "prefix column": ("Network,Prefix\n192.0.2.0,24\n", "192.0.2.0/24"),
    "cidr column": ("Subnet,CIDR\n192.0.2.0,/24\n", "192.0.2.0/24"),
    "a machine's mask": ("IP address,Subnet mask\n192.0.2.7,255.255.255.0\n", "192.0.2.7"),
    "mask, no header": ("Finance,192.0.2.0,255.255.255.0\n", "192.0.2.0/255.255.255.0"),
    "start and end": ("End IP,Start IP\n192.0.2.9,192.0.2.1\n,192.0.2.20", "192.0.2.1-192.0.2.9 192.0.2.20"),
    "aligned": ("Name     Start       End\nMain lab  192.0.2.1   192.0.2.9\n", "192.0.2.1-192.0.2.9"),
    "chinese": ("服务器清单\n部门，IP地址，负责人\n财务部，192.0.2.1～9，张三\n合计，1，\n", "192.0.2.1-9"),
    "name as fallback": ("Hostname,IP\nwiki,192.0.2.1\npay,DHCP\n", "192.0.2.1 pay"),
    "names": ("Hostname,Owner\nWIKI,Finance\n", "WIKI"),
    "ports in other spellings": (
        "IP,Port\n192.0.2.1,8080/tcp\n192.0.2.2,80-81 443\n",
        "192.0.2.1:8080 192.0.2.2:80 192.0.2.2:81 192.0.2.2:443",
    ),
    "ports": ("IP,Port\n192.0.2.1,8080\n192.0.2.2,\n::1,81\n", "192.0.2.1:8080 192.0.2.2 [::1]:81"),
    "unknown headings": ("Abteilung;Netzbereich;Stand\nEinkauf;192.0.2.0/24;05.01.2024\n", "192.0.2.0/24"),
    "sections": ("Name,IP\nFirst floor,\na,192.0.2.1\nName,IP\nb,192.0.2.2\nTotal,2\n", "192.0.2.1 192.0.2.2"),
    "lines in a cell": ('Name,IP\n"a\nb","192.0.2.1\n192.0.2.2"\n', "192.0.2.1 192.0.2.2"),
    "versions and macs": ("IP,Version,MAC\n192.0.2.1,10.2.3.4,00:11:22:33:44:55\n", "192.0.2.1"),
    "url with commas": ("http://a/0,12,3.html\nhttp://b/#top\n", "http://a/0,12,3.html http://b/#top"),
    "quoted url": ('Name,URL\nNews,"http://a/x,y"\n', "http://a/x,y"),
    "unquoted url": ("Name,URL\nNews,http://a/x,1.html\n", "http://a/x,1.html"),
    "url in a list": ("http://a/?ids=1,2\nhttp://b/x,Finance\n", "http://a/?ids=1,2 http://b/x"),
    "url with extra cells": ("URL,Name\nhttp://a/x,y,News\n", "http://a/x,y"),
    "mask first": ("255.255.255.0,192.0.2.0,Finance\n", "192.0.2.0/255.255.255.0"),
    "excel's hint": ("sep=;\nName;IP\nA, B, C;192.0.2.1\n", "192.0.2.1"),
    "markdown": ("| Name | IP |\n|---|---|\n| A | 192.0.2.1 |\n", "192.0.2.1"),
}


@pytest.mark.parametrize(("content", "targets"), FILES.values(), ids=FILES)
def test_files_as_people_write_them(saved, content, targets):
    assert read_targets(saved(content)) == targets.split()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gbk"])
@pytest.mark.parametrize(("separator", "line_end"), [(",", "\n"), (";", "\r\n"), ("\t", "\r"), ("|", "\r\r\n")])
def test_files_as_programs_save_them(saved, encoding, separator, line_end):
    text = "部门名称,网段\n财务部,192.0.2.0/25\n人力资源部,192.0.2.200\n".replace(",", separator).replace(
        "\n", line_end
    )
    assert read_targets(saved(text.encode(encoding))) == ["192.0.2.0/25", "192.0.2.200"]


@pytest.mark.parametrize(
    ("content", "line", "value"),
    [
        ("192.0.2.1\n192.0.2.300\n", 2, "192.0.2.300"),
        ("192.0.2\n192.0.2.1\n", 1, "192.0.2"),
        ("192.0.2.1\n192.0..2.1\n", 2, "192.0..2.1"),
        ("192.0.2.1\n192,0,2,2\n", 2, "192,0,2,2"),
        ("192.0.2.1\n192.0,2.2\n", 2, "192.0"),
        ("192.0.2.1\n192.0. 2.2\n", 2, "192.0"),
        ("192.0.2.1\n192.0.2.2 -\n192.0.2.9\n", 2, "192.0.2.2"),
        ("192.0.2.1\nhtp://wiki/\n", 2, "htp://wiki/"),
        ("192.0.2.1\nwiki/hr/\n", 2, "wiki/hr/"),
        ("192.0.2.1\nwiki:80800\n", 2, "wiki:80800"),
        ("192.0.2.1\n2001:db8::g\n", 2, "2001:db8::g"),
        ("A,192.0.2.1\nB,192.0.2.2\nC,192.02\n", 3, "192.02"),
        ("A,192.0.2.1\nB,192.0.2.2\nC,l92.0.2.3\n", 3, "l92.0.2.3"),
        ("Name,IP\nA,192.0.2.1\nB,192.0.2.x\n", 3, "192.0.2.x"),
        ("Name,IP\nA,192.0.2.1\nB,Finance\n", 3, "Finance"),
        ("Name,IP\nA,192.0.2.1\nB,finance\n", 3, "finance"),
        ("Name,IP\nA,192.0.2.1\n192.0.2.2,\n", 3, "192.0.2.2"),
        ("Name,IP\nA,192.0.2.1\nB,192.0.2.2 192.0\n", 3, "192.0"),
        ("Finance\n192.0.2.1\n", 1, "Finance"),
        ("finance department\n192.0.2.1\n", 1, "finance department"),
        ("192.0.2.1, wiki\n", 1, "wiki"),
        ("192.0.2.1,192.0.2.9\n192.0.2.21,192.0.2.29\n", 1, "192.0.2.9"),
        ("Finance,192.0.2.1,192.0.2.9\n", 1, "192.0.2.9"),
        ("All of 10.0.0.0/8 by site\n192.0.2.1\n", 1, "10.0.0.0/8"),
        ('Name,IP\n"A,192.0.2.1\nB,192.0.2.2\n', 2, "quotation mark"),
        ("Server,IP\nwiki,192.0.2.1\nFinance,DHCP\n", 3, "Finance"),
        ("IP,Subnet\n192.0.2.7,192.0.2.0/24\n", 2, "192.0.2.0/24"),
        ("Name,IP\n", 1, "no address"),
        ("Dept,Owner\nFinance,Ann\n", 1, "no address"),
    ],
)
def test_a_doubtful_line_stops_the_reading(saved, content, line, value):
    with pytest.raises(ConfigError) as error:
        read_targets(saved(content))
    assert f"list.csv, line {line}: " in str(error.value)
    assert value in str(error.value)
    assert "\n" not in str(error.value)


def test_files_mix_with_typed_targets_and_may_have_any_name(saved):
    first, second = saved("192.0.2.1", "my list, new.txt"), saved("192.0.2.2\n192.0.2.1")
    assert read_targets(f"wiki,{first},hr {second}") == ["wiki", "192.0.2.1", "hr", "192.0.2.2"]


def test_unreadable_files_are_named(saved, tmp_path):
    with pytest.raises(ConfigError, match=r"missing\.txt: No such file"):
        read_targets(f"@{tmp_path}/missing.txt")
    with pytest.raises(ConfigError, match="is empty"):
        read_targets(saved(""))
    with pytest.raises(ConfigError, match="save it as CSV"):
        read_targets(saved(b"PK\x03\x04", "list.xlsx"))


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("Wiki.Corp.Example.\nhr\n", "wiki.corp.example hr"),
        ("192.0.2.1\twiki.corp.example wiki # old\n::1 ip6-localhost\n", "wiki.corp.example wiki"),
        ("Name,Type,Data\nwiki,A,192.0.2.1\nhr,CNAME,web.corp.example.\n_ldap._tcp,SRV,\n", "wiki hr web.corp.example"),
        ("Zone,Name,Type\ncorp.example,wiki,A\ncorp.example,@,A\n", "wiki.corp.example corp.example"),
        ("DNS export\nIP;Host name;Owner\n192.0.2.1;WIKI;Finance\n", "wiki"),
        ("Name\tType\n(same as parent folder)\tHost (A)\nwiki\tHost (A)\n", "wiki"),
        (
            "$ORIGIN corp.example.\n$TTL 1h\nwiki 60 IN A 192.0.2.1\nhr CNAME wiki\n",
            "wiki.corp.example hr.corp.example",
        ),
        ("1.2.0.192.in-addr.arpa. 60 IN PTR wiki.corp.example.\n*.corp.example. A 192.0.2.1\n", "wiki.corp.example"),
    ],
)
def test_names_from_exports(saved, content, names):
    assert read_names(saved(content)) == names.split()


def test_typed_names_are_host_names_only():
    assert read_names("Wiki, http://hr.corp.example/x wiki") == ["wiki", "hr.corp.example"]
    with pytest.raises(ConfigError, match=r"'192\.0\.2\.1' is not a host name"):
        read_names("192.0.2.1")


PIECES = [
    *',;\t \n"#-/:.@*',
    "192.0.2.1",
    "255.255.0.0",
    "::1",
    "wiki",
    "IP",
    "Start",
    "End",
    "Mask",
    "Name",
    "CNAME",
    "http://a/",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_gives_valid_targets_or_a_line_number(text):
    for read in (targets_in, names_in):
        try:
            assert all(parse_target(target) for _, found in read(rows_of(text)) for target in found)
        except LineError as error:
            assert str(error).startswith("line ")


@pytest.mark.parametrize("table", ["IP,Port\n192.0.2.1,80\n192.0.2.2,web\n", "hostname,owner\nwiki,it\nPayroll,\n"])
def test_a_cell_that_could_change_the_scope_is_not_passed_over(tmp_path, table):
    (tmp_path / "list.csv").write_text(table)
    with pytest.raises(ConfigError, match=r"web|Payroll"):
        read_targets(f"@{tmp_path / 'list.csv'}")


@pytest.mark.parametrize(
    "content", ["192.0.2.0/24  Finance\nhr-db  Finance\n", "name,address\nwiki,192.0.2.1\nPayroll server,\n"]
)
def test_a_line_that_yields_nothing_stops_an_exclusion_and_is_named_elsewhere(saved, caplog, content):
    content = content.replace("hr-db", "192.0.2.9  Lab\nhr-db")
    with pytest.raises(ConfigError, match=r"line 3: .* excludes nothing"):
        read_exclusions(saved(content))
    assert read_targets(saved(content))
    assert "passed over line 3" in caplog.text
