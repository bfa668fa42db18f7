"""Patterns for what stands where a secret could, and is none."""

from loregraph.events.secrets.spans import any_of

# Searched for in lower-cased text. Our own marks are among them.
PLACEHOLDER = (
    r"\[erased|redacted|\$\\?[{(]|\{[\w.]*\}|\{\{|<[\w -]+>|%\(|://|\.\.\.|…|•|xxxx|\*\*\*"
    r"|your(?<![a-z]your)|placeholder|change[-_]?(?:me|this|it)|[-_]here\Z|\]\("
    # A regular expression.
    r"|\\[sdw][*+{]|\[\^|a-z|0-9"
)
_BRACKETED = r"%\w+%|%[-+#.\d]*[a-z]|\{.*\}|<.*>|\[.*\]|\(.*\)|\+.*\+|__\w+__"
_VARIABLE = (
    r"[$@:*&!]{1,2}(?:[A-Z_]+|[a-z_][A-Za-z_]*)\d?|[A-Z][A-Z\d]*(?:_\d?[A-Z]+\d?)+(?:_\d|!)?"
)
_FLAG = r"--?[a-z-]+(?:=.*)?"
_EXTENSION = any_of(
    "json ya?ml toml ini conf cfg env txt md csv xml html? pem key crt pub p12 pfx jks gpg db log"
    " py [cm]?[jt]sx? go rs rb sh php java kt cs dart vue sql png jpe?g svg pdf zip gz com org net"
)
_PATH = (
    r"(?:(?:~|\.{1,2}|\$\w+|[A-Z]+:)[/\\]|\\+[\w.-]+\\|"
    r"/(?:[a-z]|[A-Z]{2,}|(?:[A-Z]?[a-z_.-]{2,}+)+)\d*(?:/|\Z)).*"
    rf"|(?:[^\s=:]+/)?[\w@.\\-]+\.{_EXTENSION}(?:[:-]\d+)*|[\w.@-]*(?:/[\w.@-]+)+\.[a-z][a-z\d]+"
    r"|[a-z][a-z\d_.-]*(?:/[a-z\d_.-]+){2,}/?"
)
# A port, a version, a date, a size or a ticket.
_FIGURE = (
    r"[#v]?\d{1,5}(?:[-:./]\d{1,5})+(?:/tcp|/udp)?|#\d+"
    r"|\d{1,4}\+?(?:[kmgKMG]i?[bB]|m?s|px|bits?|bytes|chars?)"
    r"|\d{1,4}-[a-z-]+|[A-Z]{2,5}-\d{1,5}"
)
_EXAMPLE = r"(?i:example|dummy|sample|replace|insert).*"
STAND_IN = "|".join((_BRACKETED, _VARIABLE, _FLAG, _PATH, _FIGURE, _EXAMPLE))

HASH = r"[0-9a-fA-F-]++|0x[0-9a-fA-F]++"

_NAME = r"[A-Za-z_$@][\w$]*+"
MEMBER = rf"[&*!]?{_NAME}(?:(?:[?!]?\.|->|::){_NAME})++[!?]?"
CALL = r"[&*!(\[{]*+[A-Za-z_$@][\w$.:?!>-]*+[(\[<{]"
SETTING = r"[A-Za-z_-]{3,}+=(?=[^=])"

# Words for all their digits.
TECHNICAL = "(?i)" + any_of(
    r"base-?(?:16|32|58|64) b(?:16|32|64)(?=[ed][ne]code) sha-?\d{1,3} md5 aes-?\d{3} rsa-?\d{4}"
    r" argon2(?:id?|d)? pbkdf2 utf-?\d\d? oauth2 auth0 (?:ed|x|curve)25519 x\.?509 [ehr]s256"
    r" secp256k1 u?int\d\d? bytes32 erc-?\d+ 1password \b2fa\b i18n l10n \be2e\b \bk8s\b \bv\d\b"
)
# Words that speak of a secret, and words that say it is made up.
TELLING = (
    r"pass(?:\b|w|ph|e\b|code)|\bpwd?\b|secret|token|\b(?:api)?keys?\b|credential|\bauth\b|wort\b"
)
DUMMY = any_of("test mock fake dummy example sample invalid valid expired wrong some not")
# People do sign tokens with `dev-jwt-secret-for-now`, though it reads like a label.
OWN_SECRET = r"(?=.*(?:secret|password))[a-z\d]+(?:-[a-z\d]+){3,}"
# All that a value says, if it only names a secret.
GENERIC = (
    r"(?:(?:my|the|db|new|old|user|api) ?)?"
    r"(?:pass ?(?:word|wd|wort|phrase)?|pwd?|secret|token|key"
    r"|kennwort|senha|contrase.a|wachtwoord)s?"
)
# What is said of a secret, its type, and the flag that takes it.
STATE = any_of(
    "true false none null undefined empty blank unset unknown default auto always never enabled?"
    " disabled? requires? required optional hidden masked missing present include omit ignore"
    " string text bytes bool boolean number integer object array varchar function await async"
    " lambda value input prompt field flags? options? arguments? parameters? switch instead stdin"
    " incorrect correct invalid valid wrong plaintext [bs]crypt same-origin"
)
GRAMMAR = any_of(
    "a an the is are be was not no of to in on at by for from with and or if it this that as must"
    " should will can please enter per yet too get set self env config de la le der die und"
)
# How adjectives and participles end, in English and its neighbours.
DESCRIPTIVE_ENDING = any_of(
    "ed ing [ai]ble ive ory ary ous ful less ly [ct]al ent evant ic safe free proof side"
    " lich ig bar isch iert gen fen sen [ai]d[ao] ori[ao] oire iv[ao]"
)
