"""Built-in detection of credentials: passwords, keys, tokens, PINs and card numbers.

Each search is linear in the text: a quantifier that can fail is bounded, or starts once for a word.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import takewhile

Span = tuple[int, int]

_PASSWORD = (
    r"pass ?(?:word|phrase|code)|passwd|pwd|passwort|kennwort|wachtwoord|contraseña|senha"
    r"|mot de passe|пароль|密码|密碼|パスワード|비밀번호"
)
_KEY = r"(?:api|private|secret|access|signing|encryption|licen[cs]e|ssh|wi-?fi)[ _-]?key"
_TOKEN = r"(?:api|access|auth|refresh|bearer|session)[ _-]?token|(?:api|client)[ _-]?secret"
_SURE_KEY = re.compile(rf"{_PASSWORD}|{_KEY}s?(?![a-z])|(?:{_TOKEN})(?![a-z])|auth ?header")
_LAST_WORD_KEY = re.compile(
    r"(?:secrets?|token|credentials?|bearer|authori[sz]ation|\b(?:pin|cvv|cvc|otp|jwt)"
    r"|\b(?:db|database|smtp|mail|user|admin|root) pass)(?: value| code| number| \d+)?$"
)
_ABOUT_A_KEY = re.compile(r" (?:at|count|length|policy|required|type|url|expiry|expires)$")

# Words that end a spoken password, or show that the sentence holds none.
_FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an the my our your his her their its it this that these those i we you he she they and
        or but so because if when what which who how why where in on at to of for from with without
        by as about under over like not no never too very really quite pretty also always already
        being been is are was can could should would will do does did has have please thanks
        something somewhere nothing all only more less much there here again now then btw ok okay
        help any some both way probably definitely long every each whenever after before since until
        while during than though although unless either neither via within across between into onto
        inside me us them him whatever anything everything anywhere everywhere often sometimes
        almost nearly rather even yet anyway anymore twice were be had may might must""",
    )
)
# Function words that a passphrase may hold, that it may begin with, and that end it.
_DETERMINERS = frozenset({"a", "an", "the", "my", "our", "your", "his", "her", "their"})
_OPENERS = frozenset(
    re.findall(r"\w+", "every each after before since until while during across between into")
)
_CLAUSE_BREAKS = frozenset(
    re.findall(
        r"\w+",
        """and or but so because if when whenever which for since though although unless please
        thanks btw ok okay now anyway""",
    )
)
# These begin a remark about a password ("locked again") or a passphrase ("locked dragon gate").
_VERB_FORMS = frozenset(
    re.findall(
        r"\w+",
        """changed expired required needed stored saved hashed encrypted rejected accepted managed
        used shared protected locked blocked compromised leaked hacked updated revoked rotated
        emailed generated printed attached included provided entered configured disabled complicated
        refused denied declined ignored recognised recognized checked validated verified issued
        created supplied passed loaded displayed shown masked typed copied pasted removed deleted
        replaced renewed exposed logged cached synced salted limited restricted defined returned
        assigned requested known given taken chosen written kept sent working failing expiring
        changing getting going giving causing showing asking coming securely safely usually normally
        apparently automatically recently finally constantly repeatedly suddenly obviously clearly
        totally completely extremely ridiculously fairly slightly mostly entirely tied linked""",
    )
)
_STATE_WORDS = _VERB_FORMS | frozenset(
    re.findall(
        r"\w+",
        """wrong right correct incorrect invalid valid weak strong short shorter longer easy hard
        simple safe unsafe secure insecure good bad fine old new same different empty blank missing
        gone lost stolen forgotten unknown hidden broken secret private optional mandatory
        necessary important reset set case sensitive read held out up down far stronger weaker
        easier harder better worse soon today yesterday tomorrow enough due none null true false
        string str difficult essential vital crucial available unique random complex temporary
        visible impossible useless terrible awful annoying confusing confidential personal obsolete
        outdated inactive active unchanged unavailable identical similar""",
    )
)
# After such a verb, the first word that is not a quantity tells the two apart.
_QUANTITIES = frozenset(
    re.findall(r"\w+", "one two three four five six ten few several many multiple last next first")
)
_REMARK_WORDS = re.compile(
    r"(?:time|minute|hour|day|night|morning|week|weekend|month|year|error|problem|issue|warning"
    r"|message|trouble|headache|login|account|file|data|database|server|system|app|site|user|staff"
    r"|team|life|character|\w+day)s?|\w{4,}ly|daily|using|plain|plaintext|online|offline|elsewhere"
    r"|once|earlier|later|overnight|tonight|straight|back|off|away|behind|through|per|against"
)

_EDGE = r"(?<![A-Za-z0-9_-])"
_FILLER = r"(?:(?:now|still|actually|just|simply|currently|literally)\s{1,3}){0,2}"
_IS = (
    r"(?:['’]s|\s{1,3}(?:is|was|will be|should be|ist|es|est|é|(?:has been |was |is )?"
    r"(?:changed|set|reset|updated) to))(?![a-z])"
)
_FOR = r"(?:\s(?:for|of|to|on|at|that|i|we|you)(?:\s[^\s,;!?:=]{1,40}+){1,5}?)?"
_ANNOTATION = r"(?:: ?(?:str|string|bytes|SecretStr)(?: \| None)? ?(?==))?"
_NAMED = re.compile(
    rf"(?P<name>{_PASSWORD}|{_KEY}|{_TOKEN}|secret|token|key|credentials?|authori[sz]ation"
    r"|\bpass|_pass|\bpw|\bpin|_pin|cvv|cvc|otp)(?P<suffix>(?:_[a-z0-9]{1,20}+){0,3}+)(?![a-z])"
    rf"(?:[\\\"'*`\]]{{0,3}}+[ \t]{{0,20}}+{_ANNOTATION}(?P<sign>=>|:=|[:=：])\*{{0,2}}"
    rf"|{_FOR}(?P<verb>{_IS}[:,.…]{{0,3}}|:(?=\s)|\s[-–—](?=\s)|(?<=[^ -~])[是为は는])"
    r"|(?P<to>(?:\s(?:for|on)(?:\s\S{1,40}+){1,3}?)?\sto(?=\s))|(?=\s))"
    rf"(?P<gap>\s{{0,20}}+){_FILLER}",
    re.IGNORECASE,
)
_SURE_NAME = re.compile(rf"{_PASSWORD}|{_KEY}|{_TOKEN}", re.IGNORECASE)
_PASSWORD_NAME = re.compile(rf"{_PASSWORD}|(?<![a-z])pass$|wi-?fi", re.IGNORECASE)
_CHANGED = re.compile(r"\b(?:chang|set|reset|updat)\w*(?: \S+){0,3} $", re.IGNORECASE)
_PREFIX = re.compile(r"[A-Za-z0-9_.-]*$")
_QUOTED = re.compile(r"\\?[\"“„«`]([^\"“”»`\n]{1,200}?)\\?[\"“”»`]|['‘]([^'’\n]{1,200}+)['’]")
_WORD = re.compile(r"[^\s，。]++")
_PARAMETER = re.compile(r"[^\s&#\"')>]++")
_NEXT_WORD = re.compile(r" ([^\s，。]{1,40}+)(?!\S)")
_NO_VALUE = re.compile(r"\W{1,3}(?!\S)|\d{1,2} (?:character|digit|letter|day|month|year)")
_SUBJECT = re.compile(r"[a-z]+ (?:[a-z]+ )?(?:is|was|has|must|should|can|will|of)\b")
# A verb and its object: "is driving me mad".
_PARTICIPLE_CLAUSE = re.compile(
    r"[a-z]{2,}(?:ing (?:me|us|an?|the|my|our)|ed (?:every|each|when\w*))\b"
)
_CODE_END = r"(?=[.,;)\]}`\"']*+(?:\s|$)|[&.,]\w)"
_VARIABLE = re.compile(
    r"(?:\$\{\w+\}|\$?\{\{ ?[\w.]+ ?\}\}|#?\{[A-Za-z_.]*\}|\$\([a-z]+(?: [^)]*)?\)|<[A-Za-z _-]+>"
    rf"|%(?:\(\w+\))?s|\$[A-Z]{{2}}[A-Z_]+|%[A-Z_]+%|f\"[^\"{{]*\{{[^\"]*\"){_CODE_END}"
)
_NAME = r"\$?_*(?:[a-z]+\d{1,3}[a-z]*|[A-Za-z]+)(?:_+[A-Za-z0-9]+)*+_*"
_EXPRESSION = re.compile(
    rf"(?:(?:await|new|yield) )?(?P<path>{_NAME}(?:(?:\??\.|::|->){_NAME})*+)"
    r"(?P<arguments>(?<=\w{3})(?:\(.*\)(?:\[.*\])?|\[.*\](?:\(.*\))?|[(\[](?=\n)(?:[^)]*\))?))?"
    r"(?: (?:or|\|\||\?\?) (?:\"[^\"\n]*\"|'[^'\n]*'))?" + _CODE_END
)
_CODE_NAME = re.compile(
    r"\$?(?:self|this|cls|settings|config|conf|os|process|env|request|req|response|res|args|options"
    r"|opts|params|props|form|user|data|var)(?:\.|->)"
    r"|(?:None|nil|undefined|str|bytes|int|bool|SecretStr)$"
)
_OPERATOR = re.compile(r"[,)}]| (?:or|if|\|\|?|\?\?) ")
# What a variable's name adds to that of the credential which it holds: `new_password`.
_QUALIFIERS = frozenset(
    re.findall(
        r"\w+",
        """new old raw plain hashed encrypted encoded current given stored saved user db api access
        auth refresh session bearer client csrf id""",
    )
)
_LITERAL = re.compile(r"([\"'])(?P<value>(?:(?!\1).)*+)\1")
# These two match the code that comes just before a string.
_ARGUMENT = re.compile(r"(?P<function>\w+)(?:\(|!\()\s*(?:(?:secret_)?value ?= ?)?[bru]?\\?$")
_DEFAULT = re.compile(
    r"(?:(?:default|fallback) ?[=:] ?| (?:or|\|\||\?\?) "
    r"|(?i:pass|pw|secret|token|key)\w*[\"'],\s*)\\?$"
)
# Functions whose strings name a setting, a file or an encoding, or are a prompt.
_LOOKUP = re.compile(
    r"get|read|load|fetch|find|lookup|env|conf|setting|param|prompt|input|ask|path|file|open|query"
    r"|select|header|cookie|field|strip|split|replace|remove|join|^(?:pop|encode|decode|digest)$",
    re.IGNORECASE,
)
_CLOSERS = ".,;:?)\"'"

_PIN = re.compile(
    r"(?:(?:(?<![A-Z] )\b(?-i:PIN)|(?<![^\W\d] )\bpin|\b(?-i:[a-z]+ PIN)"
    r"|\b(?:my|our|your|his|her|their|the|new|old|card|door|till|safe|bank|phone|sim|alarm"
    r"|atm|debit|credit) pin)"
    r"(?: code| number)?|\b(?:cvv2?|cvc|otp)"
    r"|\b(?:security|door|alarm|safe|gate|access|verification|2fa|one-time) code)"
    rf"(?:{_FOR}(?:{_IS}:?|\s?[:=])|\sto)?\s{{0,3}}{_FILLER}[\"'“]?"
    r"(?P<secret>\d{3,8}+(?:[ -]\d{3,4}+)?|\d(?:[ -]\d){3,7})(?![.,]\d|\w)",
    re.IGNORECASE,
)
_STATED_FIRST = re.compile(
    rf"(?<!\S)(?P<secret>\S{{4,200}}+) (?:is|as) (?:my|our|the|your)(?: [\w-]{{1,20}}){{0,2}}? "
    rf"(?:{_PASSWORD}|{_KEY}|{_TOKEN})\b",
    re.IGNORECASE,
)
_HEADER = re.compile(
    r"(?:authori[sz]ation[\"']?\s?[:=]\s?[\"']?(?:bearer|basic|token)|(?P<bare>\bbearer))"
    r" {1,3}(?P<secret>[A-Za-z0-9_.~+/=-]*[A-Za-z0-9_=-])",
    re.IGNORECASE,
)
_URL = re.compile(r"://[^\s:/]{0,100}+:(?!\d{1,5}[?#,])(?P<secret>[^\s/]{1,200})@")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]++|-(?!----))*+-----END [A-Z0-9 ]{0,50}-----|(?:(?:\s|\\n)*+[\w+/=]{16,}+)++)"
)
_JWT = re.compile(rf"{_EDGE}eyJ[\w-]{{8,}}+\.[\w-]{{2,}}+(?:\.[\w-]++){{0,3}}", re.ASCII)
_PREFIXED = re.compile(
    rf"{_EDGE}(?:(?:sym_|sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-"
    r"|xapp-|hf_|gsk_|xai-|npm_|pypi-|shp(?:at|ss|ca|pa)_|sq0(?:atp|csp)-|dop_v1_|AIza|GOCSPX-)"
    r"[\w-]{20,}+|(?:SG|ya29)\.[\w.-]{30,}+|(?:AKIA|ASIA)[A-Z0-9]{16}\b)",
    re.ASCII,
)
# No 13 or 14 digits in a row: those are barcodes, of which one in ten passes the Luhn check.
_CARD = re.compile(
    r"(?<![A-Za-z0-9_])(?<![A-Za-z0-9]-)(?<!\d\.)(?=(?P<secret>"
    r"(?:4\d{3}|5[1-5]\d\d|2[2-7]\d\d|35\d\d|6011|6[245]\d\d)(?P<gap>[ \u00a0-]?)"
    r"\d{4}(?P=gap)\d{4}(?P=gap)\d{4}|3[47]\d\d[ -]?\d{6}[ -]?\d{5}|3[068]\d\d[ -]\d{6}[ -]\d{4})"
    r"(?![A-Za-z0-9_]|-[A-Za-z0-9]))"
)


@lru_cache(maxsize=1024)
def is_credential_key(key: str) -> bool:
    """`dbPassword` and `X-Auth-Token` are. `max_tokens` and `secret_santa` are not."""
    words = " ".join(_name_words(key))
    named = _SURE_KEY.search(words) or _LAST_WORD_KEY.search(words)
    return bool(named) and not _ABOUT_A_KEY.search(words)


def secret_spans(text: str) -> Iterator[Span]:
    """Where the secrets are, in no order. Spans may overlap."""
    lower = text.lower()
    for hint, pattern, is_secret in _DETECTORS:
        if hint.search(lower):
            group = "secret" if "secret" in pattern.groupindex else 0
            yield from (found.span(group) for found in pattern.finditer(text) if is_secret(found))
    if _NAME_HINT.search(lower):
        yield from _named_values(text)


def _name_words(name: str) -> list[str]:
    return re.sub(r"(?<=[a-z])(?=[A-Z0-9])|[\W_]+", " ", name).lower().split()


def _named_values(text: str) -> Iterator[Span]:
    position = 0
    while named := _NAMED.search(text, position):
        before = text[max(0, named.start() - 40) : named.start()]
        prefix = before[_PREFIX.search(before).start() :]  # type: ignore[union-attr]
        key = prefix + named["name"] + named["suffix"]
        position = named.end("suffix")
        if named["sign"] and (code := _code_at(text, named.end(), key)):
            yield from _hard_coded_values(text, code, key)
        elif span := _value_span(text, named, before, prefix):
            yield span
            position = span[1]


def _value_span(text: str, named: re.Match[str], before: str, prefix: str) -> Span | None:
    """What follows a credential's name. The vaguer the name, the more it must look like one."""
    key = prefix + named["name"] + named["suffix"]
    in_code = named["sign"] not in (None, ":", "：") or not key.isalpha() or before.endswith('"')
    sure = bool(_SURE_NAME.fullmatch(named["name"])) and is_credential_key(key)
    assigned = bool(named["sign"]) and (sure or (in_code and is_credential_key(key)))
    said = sure and bool(named["verb"] or (named["to"] and _CHANGED.search(before)))
    certain = (assigned or said) and "\n" not in named["gap"]
    if not (certain or sure or named["sign"] or named["verb"]):
        return None
    start = named.end()
    if quoted := _QUOTED.match(text, start):
        span = quoted.span(quoted.lastindex or 0)
        value = text[slice(*span)]
        is_secret = (certain or _could_be_secret(key, value)) and not _VARIABLE.fullmatch(value)
        return span if is_secret else None
    words = _PARAMETER if before.removesuffix(prefix).endswith(("?", "&")) else _WORD
    # Only so much is judged, or a long word with many names in it would be read once for each.
    if not (word := words.match(text, start, start + 200)):
        return None
    value = word[0].rstrip(_CLOSERS)
    if certain and value.isalpha() and named["sign"] != "=":
        is_possessive = named["verb"] in ("'s", "’s") and _SUBJECT.match(text, start)
        return None if is_possessive else _passphrase(text, word, key)
    if certain:
        if _NO_VALUE.match(text, start) or not value or _is_ordinary(value.rstrip("!")):
            return None
    elif not _could_be_secret(key, value):
        return None
    whole = words.match(text, start) or word
    return start, start + len(whole[0].rstrip(_CLOSERS))


def _code_at(text: str, start: int, key: str) -> Span | None:
    """A call, a lookup or a variable. It says where a credential comes from, and is not one."""
    if variable := _VARIABLE.match(text, start, start + 200):
        return variable.span()
    if not (found := _EXPRESSION.match(text, start, start + 200)):
        return None
    path, arguments = found["path"], found["arguments"]
    # A password may be made to look like code, as `open(sesame)` and `data.rocks` are.
    may_be_password = _PASSWORD_NAME.search(key) and not _NAME_HINT.search(found[0].lower())
    if arguments:
        inside = arguments[1:-1]
        is_word = may_be_password and inside.isalpha() and inside not in _QUALIFIERS
        is_code = not (path.isalpha() and (is_word or arguments[1:3].isdigit()))
    elif _CODE_NAME.match(path):
        is_code = not (may_be_password and re.fullmatch(r"[a-z]+\.[a-z0-9]+", path))
    else:
        is_code = _is_variable(text, found, key)
    return found.span() if is_code else None


def _is_variable(text: str, found: re.Match[str], key: str) -> bool:
    """`new_password` is named for the credential that it holds. `super_secret` is one itself."""
    path = found["path"]
    if not is_credential_key(path) or re.search(r"\d", path):
        return False
    words, key_words = _name_words(path), _name_words(key)
    is_attribute = _CODE_NAME.match(key) and words[-1] == key_words[-1]
    is_named_for_key = words[-1] in key_words and _QUALIFIERS.union(key_words).issuperset(words)
    is_reference = re.search(r"^\$|\.|->|::", path)
    if not (is_attribute or is_named_for_key or is_reference):
        return False
    # In `db_password = password` and `password: password`, the name is the password.
    is_plain = path.isalpha() and len(words) == 1 and _PASSWORD_NAME.search(path)
    is_assigned = text.endswith(" = ", 0, found.start()) and (is_attribute or not is_plain)
    is_passed_on = path == key and not _PASSWORD_NAME.search(key)
    return bool(_OPERATOR.match(text, found.end("path")) or is_assigned or is_passed_on)


def _hard_coded_values(text: str, code: Span, key: str) -> Iterator[Span]:
    """The strings in an expression that are a credential, and not the name of a setting or file."""
    for literal in _LITERAL.finditer(text, *code):
        value, before = literal["value"].rstrip("\\"), text[code[0] : literal.start()]
        if not re.search(r"[^\s\\]", value) or _VARIABLE.fullmatch(value):
            continue
        is_name = re.fullmatch(
            r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[a-z0-9]+(?:[_./]+[a-z]+\d?)+", value
        )
        if (_is_random(value, 7) and not is_name) or _takes_credential(before, key):
            yield literal.start("value"), literal.start("value") + len(value)


def _takes_credential(before: str, key: str) -> bool:
    """Whether a string after this code is the value itself: a default, or what a call wraps."""
    if not is_credential_key(key):
        return False
    if _DEFAULT.search(before):
        return True
    call = _ARGUMENT.search(before)
    if not call or _LOOKUP.search(call["function"]):
        return False
    # A bare `token` may be a parser's, as in `token = Token("comma")`.
    return _name_words(key)[-1] != "token" or bool(
        _SURE_NAME.search(key) or "secret" in call["function"].lower()
    )


def _could_be_secret(key: str, value: str) -> bool:
    if not _is_random(value, 6):
        return False
    if is_credential_key(key) or key.lower() in ("pass", "pw"):
        return True
    # A `key` is often a record's name, so its value must be long and not a UUID or a slug.
    return key.lower().endswith("key") and bool(re.search(r"[A-Za-z0-9+/]{20}", value))


def _passphrase(text: str, word: re.Match[str], key: str) -> Span | None:
    """Plain words up to the clause's end, unless they only say something about a password."""
    clause = dict(_clause(text, word))
    words = [each.lower() for each in clause.values()]
    is_password, opens = bool(_PASSWORD_NAME.search(key)), words[0] in _OPENERS
    head = list(takewhile(lambda each: each not in _FUNCTION_WORDS, words[opens:]))
    if opens:
        is_secret = is_password and sum(not _is_ordinary(each) for each in head) >= 3
    elif any(_is_random(each, 6) for each in head):
        is_secret = True
    elif head and (words[0] in _VERB_FORMS or _PARTICIPLE_CLAUSE.match(text, word.start())):
        is_secret = is_password and not _is_remark(words)
    else:
        is_secret = not all(map(_is_ordinary, head))
    if not is_secret:
        return None
    breaks = _CLAUSE_BREAKS if "phrase" in key.lower() else _FUNCTION_WORDS - _DETERMINERS
    rest = list(takewhile(lambda each: each not in breaks, words[1:]))
    return word.start(), list(clause)[len(rest)]


def _clause(text: str, word: re.Match[str]) -> Iterator[tuple[int, str]]:
    """Where each word ends, and the word, up to a mark of punctuation or the next label."""
    found: re.Match[str] | None = word
    for place in range(12):
        if not found or (place and found[0].endswith(":")):
            return
        typed = found[0].strip()
        bare = typed.rstrip(_CLOSERS)
        end = found.end() - len(typed) + len(bare)
        yield end, bare.rstrip("!")
        found = _NEXT_WORD.match(text, end) if typed[-1] not in f"{_CLOSERS}!" else None


def _is_remark(words: list[str]) -> bool:
    """Whether words that begin with a verb say how, when or where, or what trouble it gives."""
    for each in words[1:]:
        if each in _FUNCTION_WORDS and each not in _DETERMINERS:
            return True
        if not (_is_ordinary(each) or each in _QUANTITIES or each.isdigit()):
            is_participle = words[0].endswith("ly") and each.endswith(("ed", "ing"))
            return is_participle or bool(_REMARK_WORDS.fullmatch(each))
    return True


def _is_ordinary(word: str) -> bool:
    parts = re.split("[-'’]", word.lower())
    return all(part in _FUNCTION_WORDS or part in _STATE_WORDS for part in parts) or bool(
        re.fullmatch(r"[a-z]+(?:n['’]t|['’](?:m|s|ve|ll|d|re))", word.lower())
    )


def _is_random(value: str, shortest: int) -> bool:
    """Letters with digits, as no word is. A date, a measure and an address are not."""
    return (
        len(value) >= shortest
        and bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))
        and not re.search(r"\s|://|^\d+-?[a-z]+$|^\d{4}-\d\d-\d\d", value)
    )


def _passes_luhn(found: re.Match[str]) -> bool:
    digits = [int(each) for each in reversed(found["secret"]) if each.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0


# A hint is a quick look at the lower-case text, which spares most texts the search itself.
_NAME_HINT = re.compile(
    "pass|pw|secret|token|key|credential|authori|pin|cv[vc]|otp"
    "|kennwort|wachtwoord|contraseña|senha|пароль|密|パスワード|비밀번호"
)
_DETECTORS: list[tuple[re.Pattern[str], re.Pattern[str], Callable[[re.Match[str]], bool]]] = [
    (re.compile("pin|cv[vc]|otp| code"), _PIN, bool),
    (_NAME_HINT, _STATED_FIRST, lambda found: _is_random(found["secret"], 6)),
    (
        re.compile("bearer|authori"),
        _HEADER,
        lambda found: not found["bare"] or _is_random(found["secret"], 8) or len(found[0]) > 30,
    ),
    (re.compile("://"), _URL, lambda found: not _VARIABLE.fullmatch(found["secret"])),
    (re.compile("-----begin"), _PRIVATE_KEY, bool),
    (re.compile("eyj"), _JWT, bool),
    (
        re.compile(r"[_-]|aiza|a[ks]ia|sg\.|ya29"),
        _PREFIXED,
        # `sk-` also begins slugs and SKUs, which have no long run, or no mix of cases.
        lambda found: bool(re.search(r"[A-Za-z0-9]{16}|[a-z][A-Z]", found[0])),
    ),
    (re.compile(r"\d{4}"), _CARD, _passes_luhn),
]
