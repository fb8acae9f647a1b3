import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intranet_crawler.web.group_lists import group_names


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("hr, Domain Users", {"hr", "Domain Users"}),
        ("r;d,a=b", {"r;d", "a=b"}),
        ("CN=hr,CN=Users,DC=corp,DC=example", {"hr"}),
        ("cn=hr, ou=board, o=Corp,cn=it,o=Corp", {"hr", "it"}),
        ("CN=hr,OU=board; CN=it,OU=board;", {"hr", "it"}),
        ('"CN=hr,DC=corp", "CN=it,DC=corp"', {"hr", "it"}),
        ("staff,CN=hr,DC=corp,it", {"staff", "hr", "it"}),
        (r"CN=\E4\BA\BA\E4\BA\8B,DC=corp;CN=财务,DC=corp", {"人事", "财务"}),
        (r"CN=club\,CN=hr\;CN=it,DC=corp", {"club,CN=hr;CN=it"}),
        ("CN=club DC=x|CN=hr,DC=corp", {"club DC=x|CN=hr"}),
        (r"CN=hr\ ,DC=corp", {"hr "}),
        ("CN=club,hr,DC=corp", set()),
        ("CN=hr\\", set()),
    ],
)
def test_group_names(header, names):
    assert group_names(header) == names


NAMES = st.lists(st.sampled_from(["hr", "CN=", "DC=x", "é", *' ,;|^:"\\']), min_size=1).map("".join)


@given(st.lists(st.tuples(NAMES, NAMES), min_size=1), st.sampled_from([",", ";", "; ", "|", "| ", "^", ":", " "]))
@settings(derandomize=True)
def test_no_name_can_pass_for_another(groups, separator):
    def escaped(name):
        return re.sub(r'[,;"\\]|^ | $', r"\\\g<0>", name)

    header = separator.join(f"CN={escaped(name)},CN={escaped(folder)},DC=corp,DC=example" for name, folder in groups)
    assert group_names(header) == {name for name, _ in groups}
