"""Passwords on a command line, where a short flag means what its program says."""

from collections.abc import Iterator

from loregraph.events.secrets.likeness import Likeness, judge
from loregraph.events.secrets.spans import QUOTE, Span, any_of, preceding, regex
from loregraph.events.secrets.values import value_at
from loregraph.events.secrets.words import Word

_APART = rf"(?:[ \t]{{1,4}}|=|{QUOTE}, ?)"
_EITHER = _APART + "?"
_LOGIN = _EITHER + rf"{QUOTE}?[\w.@+\\/${{}}-]{{0,128}}+[:%,]"
# Programs, and what stands between the dash and a password for them.
_PROGRAMS = (
    # With a space after `-p`, these ask for the password, and what follows is something else.
    (r"mysql[a-z_]* mariadb[a-z-]* 7z[az]? (?:un)?rar", "p"),
    (
        r"sshpass login mongo[a-z]* cqlsh cypher-shell useradd usermod xfreerdp rdesktop jf",
        "p" + _EITHER,
    ),
    (r"(?:redis|valkey|keydb)-(?:cli|benchmark)", "a" + _APART),
    (r"sqlcmd osql isql tsql bcp (?:un)?zip mosquitto_[ps]ub ipmitool", "P" + _EITHER),
    (r"ldap[a-z]+", "w" + _APART),
    (r"ssh-keygen", "[NP]" + _APART),
    (r"openssl", "k" + _APART),
    (r"curl lftp smbclient rpcclient", "(?:[uU]|-user|-proxy-user)" + _LOGIN),
    (r"https? xh", "(?:a|-auth)" + _LOGIN),
    (r"htpasswd", r"[a-zA-Z]{0,4}b[a-zA-Z]{0,4} (?:\S{1,200} ){1,2}(?=\S++[ \t]*(?:[\r\n`]|\Z))"),
    # Theirs is a port or a switch, even after one of the above.
    (r"ssh scp run mkdir", "(?!)"),
)
_FLAGS = r"(?:[pPawkNuU]|[a-zA-Z]{0,4}b[a-zA-Z]{0,4} |-(?:user|proxy-user|auth))"
_FLAG = r"""-(?<![^ \t"']-)""" + _FLAGS
# In JSON, a tab ends with `t`.
HINT = r"""-(?<![^ t"']-)""" + _FLAGS
# What a program that reads its password is sent through a pipe.
_PIPED = r"""(?:echo(?: -n)?|printf(?: ["']?%s["']?)?) (?=\S{4,200} ?\| ?[^|\n]*\Z)"""
_PROGRAM = (
    r"""(?:(?<![^\s"'`(\[])|(?<=bin/)|(?<=\./)|(?<=\\n))(?:"""
    + "|".join(f"({any_of(programs)})" for programs, _ in _PROGRAMS)
    + r""")(?:\.exe)?(?=[\s"'])"""
)
_COMMAND_END = r"(?s:.*)(?:(?<![\\,\r])\r?\n|&&|\|\||[|;] )"
_LOOKBACK = 300


def flag_values(data: bytes) -> Iterator[Span]:
    done = 0
    for flag in regex(_FLAG).finditer(data):
        if flag.start() >= done and (span := _password_after(data, flag.start())):
            yield span
            done = span[1]


def piped_value(data: bytes, folded: bytes, word: Word) -> Iterator[Span]:
    """As in `echo … | docker login --password-stdin`."""
    line = preceding(data, word.start, _LOOKBACK)
    if echo := regex(_PIPED).search(line):
        start = word.start - len(line) + echo.end()
        user = regex(r"""["']?[\w.-]{1,40}:""").match(data, start)
        value = value_at(data, user.end() if user else start)
        if judge(value.text) >= Likeness.WORD:
            yield value.start, value.end(data), "password"


def _password_after(data: bytes, dash: int) -> Span | None:
    command = preceding(data, dash, _LOOKBACK)
    if earlier := regex(_COMMAND_END).match(command):
        command = command[earlier.end() :]
    # In `find -name mysql -print`, it is no program.
    programs = [
        found
        for found in regex(_PROGRAM).finditer(command)
        if not regex(r" --?[a-z]{4,12} \Z").search(preceding(command, found.start(), 16))
    ]
    if programs:
        syntax, least = _PROGRAMS[(programs[-1].lastindex or 0) - 1][1], Likeness.TEXT
    elif regex(r" (?:-[uU]|--user(?:name)?)[ =]").search(command):
        # Whatever the program, this is how a login is mostly given.
        syntax, least = "[pP]" + _APART, Likeness.MIXED
    else:
        return None
    if not (link := regex(syntax).match(data, dash + 1)):
        return None
    value = value_at(data, link.end())
    is_port = value.text.isdigit() and len(value.text) <= 5 and link.end() > dash + 2
    if is_port or judge(value.text) < least:
        return None
    return value.start, value.end(data), "password"
