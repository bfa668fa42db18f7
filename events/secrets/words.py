"""The words that may introduce a secret, in many languages, and a fast search for them."""

import re
from functools import cache
from typing import NamedTuple

from loregraph.events.secrets.spans import any_of, regex

# By sense. A `~` stands for a space. "pass" and "key" are the words that have other meanings too.
_WORDS = {
    "password": "password passwd passphrase pass~phrase passcode requirepass masterauth storepass"
    " keypass passwort kennwort wachtwoord passord adgangskode lösenord lösenordet"
    " securestring mot~de~passe"
    " palavra-passe senha contraseña contrasena hasło heslo jelszó şifre parola kata~sandi"
    " mật~khẩu пароль паролем пароля 密码 密碼 口令 パスワード 暗証番号 비밀번호 패스워드 암호"
    " पासवर्ड รหัสผ่าน كلمة~المرور סיסמה",
    "pass": "pass pwd pw psk mdp clave",
    "secret": "secret credential creds 密钥 密鑰 秘钥 金鑰 シークレット 시크릿 секрет",
    "token": "token jeton токен 令牌 トークン 토큰",
    "key": "key schlüssel clé chave chiave ключ キー 키",
    "identified": "identified",
    "bearer": "bearer",
    "authorization": "authorization",
    "cookie": "cookie curl",
    "stdin": "password-stdin chpasswd sudo~-s",
    "slack": "hooks.slack.com",
}
# A word is found by the first of these that it holds. Each one costs a pass over the text.
_ANCHORS = "kpchfjb-"
# After a word, these leave its meaning alone. Other letters make another word, as in "passed".
ENDINGS = any_of(r"s base value string str prod production dev staging live test plain b \d+")
_ASCII = bytes(range(128))


class Word(NamedTuple):
    start: int
    end: int
    sense: str


def find(folded: bytes) -> list[Word]:
    """In order, and the longest first."""
    senses, found = _senses(), []
    for pattern, spellings in _searches().values():
        for match in regex(pattern).finditer(folded):
            spelling = spellings[(match.lastindex or 0) - 1]
            found.append((match.end() - len(spelling), -match.end(), senses[spelling]))
    for spelling in () if folded.isascii() else _accented_in(folded):
        end = 0
        while (start := folded.find(spelling, end)) >= 0:
            end = start + len(spelling)
            found.append((start, -end, senses[spelling]))
    words: list[Word] = []
    for start, negated_end, sense in sorted(found):
        if not words or -negated_end > words[-1].end:
            words.append(Word(start, -negated_end, sense))
    return words


def hints() -> dict[str, str]:
    """For each anchor, a pattern for its words in lower-cased text."""
    return {anchor: pattern for anchor, (pattern, _) in _searches().items()}


def may_hold_accented(folded: bytes) -> bool:
    return any(spelling in folded for spelling in _accented_in(folded))


def _accented_in(folded: bytes) -> list[bytes]:
    """Most text has little beyond ASCII, so that little is searched first."""
    beyond = folded.translate(None, _ASCII)
    if not _accents()[0].search(beyond):
        return []
    return [spelling for spelling, accents in _accents()[1].items() if accents in beyond]


@cache
def _accents() -> tuple[re.Pattern[bytes], dict[bytes, bytes]]:
    accents = {word: word.translate(None, _ASCII) for word in _senses() if not word.isascii()}
    return re.compile(b"|".join(accents.values())), accents


@cache
def _senses() -> dict[bytes, str]:
    """Lowering bytes leaves letters beyond ASCII alone, so their cases are spelled out."""
    return {
        form.replace("~", " ").encode().lower(): sense
        for sense, words in _WORDS.items()
        for word in words.split()
        for form in (word, word.capitalize(), word.upper())
    }


@cache
def _searches() -> dict[str, tuple[str, list[bytes]]]:
    """For each anchor, a pattern that starts with it, and the word of each group."""
    branches: dict[str, dict[bytes, str]] = {}
    for spelling in sorted(filter(bytes.isascii, _senses()), key=len, reverse=True):
        word = spelling.decode()
        anchor = next(letter for letter in _ANCHORS if letter in word)
        rest = word[word.index(anchor) + 1 :]
        branches.setdefault(anchor, {})[spelling] = f"{re.escape(rest)}(?<={re.escape(word)})()"
    return {
        anchor: (f"{anchor}(?:{'|'.join(group.values())})(?={ENDINGS}?(?![a-z]))", list(group))
        for anchor, group in branches.items()
    }
