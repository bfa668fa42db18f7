"""The words that may introduce a secret, in many languages."""

from functools import cache
from typing import NamedTuple

from loregraph.events.secrets.spans import Cue, any_of, regex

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
# After a word, these leave its meaning alone. Other letters make another word, as in "passed".
ENDINGS = any_of(r"s base value string str prod production dev staging live test plain b \d+")
_WORD_END = f"{ENDINGS}?(?![a-z])"


class Word(NamedTuple):
    start: int
    end: int
    sense: str


def find(folded: bytes, cues: list[Cue]) -> list[Word]:
    """In order, and the longest first."""
    known, is_end = senses(), regex(_WORD_END).match
    found = [
        (end - len(spelling), -end, known[spelling])
        for spelling, end in cues
        if spelling in known and (is_end(folded, end) or not spelling.isascii())
    ]
    words: list[Word] = []
    for start, negated_end, sense in sorted(found):
        if not words or -negated_end > words[-1].end:
            words.append(Word(start, -negated_end, sense))
    return words


@cache
def senses() -> dict[bytes, str]:
    """Lowering bytes leaves letters beyond ASCII alone, so their cases are spelled out."""
    return {
        form.replace("~", " ").encode().lower(): sense
        for sense, words in _WORDS.items()
        for word in words.split()
        for form in (word, word.capitalize(), word.upper())
    }
