import json
import re
import shlex
import subprocess

import pytest

from loregraph.clients import Client
from loregraph.clients.cli.main import VERBS, main
from loregraph.clients.cli.parser import build_parser, verb_given
from loregraph.events.requests.audit import GetDiff
from loregraph.events.requests.code import GetImpact
from loregraph.events.requests.knowledge import Add, Forget
from loregraph.events.requests.search import Search
from loregraph.events.requests.workflows import Update


def help_of(capsys, *words):
    with pytest.raises(SystemExit):
        main([*words, "--help"])
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("search two words --kind FILE --limit 3", Search("two words", ["file"], limit=3)),
        ("search --at 7 -- -dash", Search("-dash", at="7")),
        ("impact a b --staged", GetImpact(["a", "b"], staged=True)),
        ("diff 1", GetDiff("1", "now")),
        ("add A --tag '' --significance 9", Add("A", tag=[""], significance=9)),
        ("forget A --relation uses B", Forget("A", relation=[["uses", "B"]])),
        ("update --set a.b=0.5 --set a.c=x", Update(parameters={"a": {"b": 0.5, "c": "x"}})),
    ],
)
def test_a_fields_type_says_how_it_is_read(line, expected):
    words = shlex.split(line)
    assert verb_given(build_parser(VERBS, words).parse_args(words)) == expected


@pytest.mark.parametrize(
    "line",
    [
        "nope",
        "search",
        "search a --limit 0",
        "search a --kind x",
        "search a --at 1 --as-of HEAD",
        "log --since x",
        "org withdraw",
        "update --set a.b=1 --resume 1f",
    ],
)
def test_bad_usage_exits_2_with_one_message(line, capsys, tmp_path):
    words = ["-C", str(tmp_path), *line.split()]
    assert main(words) == 2
    shown = capsys.readouterr()
    assert (shown.out, shown.err.count("\n")) == ("", 1)
    assert main([*words, "--json"]) == 2
    assert json.loads(capsys.readouterr().out)["error"].keys() == {"code", "message"}


def test_help_lists_each_verb_once_and_the_everyday_ones_first(capsys):
    shown = help_of(capsys)
    assert sorted(re.findall(r"(?m)^  ([a-z]+)  +[A-Z]", shown)) == sorted(VERBS)
    first_group = shown.split("\n\n")[2]
    assert first_group.startswith("Every day:")
    assert "\n  recall " in first_group


@pytest.mark.parametrize("verb", VERBS)
def test_every_verb_and_option_is_documented_and_has_a_method(verb, capsys, pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "commands.md").read_text()
    options = set(re.findall(r"--[a-z-]+", help_of(capsys, verb))) - {"--help"}
    assert f"`{verb}" in manual
    assert [option for option in options if option not in manual] == []
    assert verb in ("completion", "hook") or hasattr(Client, verb) or hasattr(Client, f"{verb}_")


def test_bash_completes_verbs_and_options(repo):
    script = repo.write("../completion", repo.cli("completion", "bash").stdout)
    ask = "COMP_WORDS=(loregraph {}); COMP_CWORD={}; _shtab_loregraph; echo ${{COMPREPLY[*]}}"
    commands = f". {script}; {ask.format('sea', 1)}; {ask.format('search --ki', 2)}"
    shown = subprocess.run(["bash", "-c", commands], capture_output=True, text=True).stdout
    assert shown.split() == ["search", "--kind"]
