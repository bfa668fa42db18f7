"""How a sentence leads from a telling word to its value: "the password for ops is now …"."""

from loregraph.events.secrets.spans import QUOTE, any_of

_IS = any_of(
    "is was are 's be been being becomes remains reads ist lautet war es era est était é è foi"
    " är er jest je adalah là это будет был теперь = == - -- -> => → — –"
)
_MEANWHILE = any_of(
    "now still just simply currently always actually also has should will must probably jetzt nun"
    " ahora maintenant agora"
)
_TO = any_of("to as auf zu a por para en par à in naar на")
# These go on to say whose secret it is, so what follows the verb is still the secret.
WHOSE = any_of(
    r"for of to on in at i we you that which für von vom des zum de del para du pour d'\S+ do da di"
    r" per voor van dla api для от к \(.*"
)
CHANGE = any_of(r"set\b chang updat rotat änder setz cambi alter mud défini мени")

_BLANK = r"(?: |\t|\xc2\xa0|\xe2\x80\xaf|　)"
_COLON = rf"{_BLANK}?(?::(?!:)|：)"
_WORD_IN_CLAUSE = r"[^\s,;:\\]{1,40}+(?<![.!?])"
_AFTER_NAME = rf"(?:{QUOTE}|\*{{1,2}})?"
# Passing over a short plain word lets the search go on to a later verb.
_NO_PLAIN_WORD = r"(?=\S)(?![a-z]{1,11}+(?:[\s,;:)]|[.!?](?!\w)|\Z))"
# As in "admin / …".
USER = r"(?:`?[\w.@-]{2,40}`? / )?"
# A value that has a line to itself, perhaps in a fence or as a YAML block.
NEXT_LINE = (
    r"(?P<next_line>[ *]{0,4}(?:[|>]-?)?(?:\s{0,40}```\w{0,12})?[ \r]{0,4}\n\s{0,40}+)"
    r"(?=[^\s=:]{6,200}+={0,2} ?(?:[\r\n]|\Z))"
)

SPACED = (
    rf"{_AFTER_NAME}(?P<aside>(?: {_WORD_IN_CLAUSE}){{0,8}}?)"
    rf"(?:(?: {_MEANWHILE})?(?: {_IS}|, c'est| (?P<to>{_TO})|'s)"
    rf"(?: {_MEANWHILE})?(?:{_COLON})?|{_COLON})"
    rf"(?:{NEXT_LINE}|\*{{0,2}}(?:{_BLANK}{{1,4}}+|\r?\n|(?<=：)){USER}{_NO_PLAIN_WORD})"
)
# Chinese, Japanese, Korean and Thai put no space between a word and its particle.
_SYLLABLE = r"(?!。|，|、)[\xe0\xe3-\xed\xef][\x80-\xbf]{2}"
_PARTICLE = any_of("是 为 為 成 は を が 는 은 를 을 คือ")
UNSPACED = (
    rf"{_AFTER_NAME}(?:(?: ?{_SYLLABLE}){{0,8}}?{_PARTICLE}(?:{_COLON}|、)?"
    rf"|(?:{_SYLLABLE}){{0,8}}?{_COLON}|(?<=[\x80-\xbf]{{2}})(?=\w))"
    rf"(?:{NEXT_LINE}|{_BLANK}{{0,4}}+(?=[!-~]|「|『|“))"
)
CLAUSE_END = r"[.,;!)\r\n]|\Z| (?:for|of|to|and|when|on|in)\b"
# The value comes first: "use … as the password".
REVERSED = r"(?<!\S)(?=\S{6,80}+ (?:is|as|ist|als|es|como|est|comme) (?:\w{2,8} ){0,2}\Z)"
