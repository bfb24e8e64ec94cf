"""Every secret here is made at run time, so that the repository holds nothing like a real one."""

import base64
import json
import os
import random
import string
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import pytest
from django.db import connection
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from agents.runs.control import MESSAGE_LIMIT, start_run
from memory.text.hygiene import parse_patterns, scrub_data, scrub_text
from tenants.errors import Invalid
from tenants.scope import Scope, scoped
from tests.support.model_server import Reply
from tests.support.turns import chat

chance = random.Random(7)


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(chance.choices(alphabet, k=length))


def card(prefix, length):
    digits = prefix + noise(length - len(prefix) - 1, string.digits)
    total = sum(sum(divmod(int(d) * (2 - n % 2), 10)) for n, d in enumerate(reversed(digits)))
    return f"{digits}{-total % 10}"


def grouped(digits, gap):
    return gap.join(digits[start : start + 4] for start in range(0, len(digits), 4))


def encoded(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


def key_block(body, closed=True):
    begin, end = (f"{'-' * 5}{word} RSA PRIVATE KEY{'-' * 5}" for word in ("BEGIN", "END"))
    return f"{begin}\n{body}\n{end}" if closed else f"{begin}\n{body}"


WORD, TOKEN, VISA = f"Zq{noise(6)}7!x", f"a1{noise(30)}", card("4", 16)
SECRETS = [
    *(
        (sentence, WORD)
        for sentence in [
            "My password is {}",
            "my password is {}, and I like oat milk.",
            "My password is: {}",
            "my password's {}",
            "The wifi password for the back office is {}.",
            "Password for the till: {}",
            "my password is actually {}",
            "I changed my password to {} today",
            "The password has been changed to {}",
            "{} is my new password",
            "Log in as ana with password {} please",
            "pwd: {}",
            "the password I use is {}",
            "secret: {}",
            "**Password:** {}",
            "Password:\n{}",
            "password - {}",
            "user: ana pass: {}",
            "PGPASSWORD={} psql",
            "DB_PASS={}",
            '{{"password": "{}", "user": "ana"}}',
            "{{'client_secret': '{}'}}",
            "Mein Passwort ist {}",
            "mi contraseña es {}",
            "我的密码是{}。谢谢",
            "пароль: {}",
            "postgres://ana:{}@db.example/shop",
            "redis://:{}@cache.example",
        ]
    ),
    *(
        (sentence, TOKEN)
        for sentence in [
            "export API_KEY={}",
            "STRIPE_API_KEY_LIVE = '{}'",
            "my API key is {}.",
            "The token is {}",
            "here is the key: {}",
            "x-api-key: {}",
            "AWS_SECRET_ACCESS_KEY={}",
            "Authorization: Bearer {}",
            "curl -H 'authorization: Basic {}' now",
            "send bearer {} with it",
            "https://shop.example/feed?access_token={}&page=2",
        ]
    ),
    ("My password is {}.", "swordfish"),
    ("My password is {}.", "alfred"),
    ("my password is {} and I like tea", "correct horse battery staple"),
    ('The passphrase is "{}".', "it is on the shelf"),
    ("password={}", "letmein"),
    ("My password is {} for the till", "alfred"),
    ("My password is {} every time", WORD),
    ("My password is {}.", "flying purple monkey"),
    ("My password is {}.", "hidden dragon"),
    ("My password is {}", "open(sesame)now"),
    *(
        (form, value)
        for form in ("password={}", "password = {}", "Password: {}", "DB_PASSWORD={} ./run")
        for value in [
            *("hunter2", "my.dog.rex", "correct_horse", "top_secret9", "pa(ss", "$ecret1"),
            *("xK9(ab)Z2", "Tr0ub4dor[x]&3", "MyPassword1", "$UPER$ecret", "<3you4ever", "%s3cret"),
            *("{x9Kq2}", "$T=pQ%l", "e(PG8?Sr]", "selfish.giant", "password", "blueMonkey"),
        ]
    ),
    ("password = {})", "Summer(2024"),
    ("password = {})", "open(sesame"),
    *(
        (form, value)
        for form in ("db_password = {}", "dbPassword = {}", "spring.datasource.password = {}")
        for value in [
            *("super_secret", "mySecretPassword", "my_password", "secret_token", "password"),
            *("data.rocks", "blue[horse]"),
        ]
    ),
    ("password={}, user=ana", "top_secret"),
    ("SECRET_KEY = {}", "my_secret_key"),
    *(
        (form, value)
        for form in [
            'password = SecretStr("{}")',
            "Settings(db_password=pydantic.SecretStr('{}'), user='ana')",
            'password: SecretStr = SecretStr("{}")',
            'password: str = "{}"',
            'password = SecretStr(\n    "{}"\n)',
            'user.password = make_password("{}")',
            'password = bcrypt.hashpw(b"{}", salt)',
            'password = os.getenv("DB_PASSWORD", "{}")',
            'password = env("DB_PASSWORD", default="{}")',
            'password: process.env.DB_PASSWORD || "{}",',
            'token = SecretStr("{}")',
            'api_key = Secret.from_token("{}")',
        ]
        for value in ("swordfish", "super_secret", "blue horse")
    ),
    *(
        (form, value)
        for form in ("my passphrase is {}", "My password is {}, so keep it.", "Passphrase: {}")
        for value in [
            *("ride the blue horse", "riding the blue horse", "locked dragon castle"),
            *("hacked the planet", "stored three blind mice", "totally purple monkey"),
            "every good boy deserves fudge",
        ]
    ),
    ("My passphrase is {} and I like tea", "jump over the lazy dog"),
    ("POSTGRES_PASSWORD={}", "super_secret"),
    ("password: {}", "mySecretPassword"),
    ('password = SecretStr("{}")', WORD),
    ('api_key = os.getenv("OAUTH2_API_KEY", "{}")', TOKEN),
    ('token = get_token(request); password = "{}"', "letmein"),
    ("connect(user=user, password='{}')", "letmein"),
    ("My password is {}", "123456"),
    ("My password is {}", "!@#$%^&*"),
    ("the PIN is {}", "4821"),
    ("ATM PIN is {}", "4821"),
    ("My pin number is {}.", "4821"),
    ("The PIN for the safe is {}", "4 8 2 1"),
    ("the alarm code is {}, remember", "90210"),
    ("CVV {}", "737"),
    ("Use {} for now.", f"sym_{noise(43)}"),
    ("Use {} for now.", f"sk-ant-api03-{noise(60)}"),
    ("Use {} for now.", f"sk_live_{noise(24)}"),
    ("键{}键", f"ghp_{noise(36)}"),
    ("({})", f"xoxb-{noise(12, string.digits)}-{noise(24)}"),
    ("id {}", f"AKIA{noise(16, string.ascii_uppercase)}"),
    ("Got {}.", f"{encoded({'alg': 'HS256'})}.{encoded({'sub': 'ana'})}.{noise(43)}"),
    ("Here:\n{}\nThanks", key_block(f"{noise(64)}\n{noise(9)}==")),
    ("Here:\n{}\nIs it cut off?", key_block(noise(64), closed=False)),
    ("Pay with {}.", VISA),
    ("Pay with {} 12/29", grouped(VISA, " ")),
    ("In 2024 {} expired", grouped(card("52", 16), " ")),
    ("Pay with {}", grouped(card("6011", 16), "-")),
    ("Pay with {}", card("37", 15)),
]
ORDINARY = [
    "The secret is to rest the dough.",
    "Here is my secret: patience.",
    "The key is consistency.",
    "I forgot my password",
    "I forgot my password. Can you help?",
    "I forgot my password: what should I do?",
    "My password is too short.",
    "My password is 12 characters long.",
    "The password is stored securely.",
    "The secret is 250grams of butter.",
    '{"key": "milk_supplier_2024"}',
    "The password is incorrect, it says.",
    "My password is expired!",
    "The password is case-sensitive",
    "My password isn't working",
    "My password is rejected every time I log in.",
    "My password was refused three times yesterday.",
    "My password is getting rejected lately",
    "My password is driving me mad.",
    "My password is mangled whenever I paste it.",
    "The password is hashed using bcrypt.",
    "The password is sent via email",
    "The password was changed last week by Tom.",
    "My password is expiring next month, what do I do?",
    "My password is far too long.",
    "My password is out of date.",
    "My password is stronger than yours.",
    "My password is impossible to remember!",
    "The wifi password is written behind the counter.",
    "The wifi password is whatever Tom chose.",
    "The password should be longer than ten letters.",
    "The API key is issued by the bank.",
    "The API key is read from the environment.",
    "The access token is refreshed every hour.",
    "The access token is valid until Friday.",
    "The private key is generated locally.",
    "My password is giving an error.",
    "My password is causing login problems",
    "My password is totally messed up",
    "The password is stored offline.",
    "My passphrase is stored in the vault.",
    "My passphrase is too long to type.",
    "My passphrase was changed two days ago.",
    "The API key is missing a scope.",
    "token = get_token(request)",
    'token = Token("comma")',
    'token = header.removeprefix("Bearer ")',
    "token = access_token",
    "self.password = password",
    "self.api_key = openai_api_key",
    "password = args.password",
    "password = hash(raw)",
    'password = input("Enter it")',
    'password = config.get("database", "password")',
    'password = os.getenv("DB_PASSWORD", "")',
    'password = base64.b64decode(raw).decode("utf-8")',
    'password: str = Field(description="For the till")',
    'password = forms.CharField(label="Password", help_text="Ten letters")',
    "token = await auth.fetchToken(user, { fresh: true });",
    "const token = new Token(id);",
    "token = tokens[0]",
    "token = response.json()['access_token']",
    "token = uuid4().hex",
    "secret = base64.b64encode(os.urandom(32))",
    'access_token = jwt.encode(claims, key, algorithm="HS256")',
    'password = request.POST["password"]',
    'password = getpass("Password: ")',
    "password = make_password(\n    raw,\n)",
    'api_key = os.environ.get("OAUTH2_API_KEY")',
    'private_key = Path("keys/id_rsa2.pem").read_text()',
    "apiKey: process.env.STRIPE_KEY,",
    "self.token = token",
    "user.password = new_password",
    "authenticate(username=username, password=password)",
    "PASSWORD = settings.DB_PASS",
    "$password = $_POST['password'];",
    "def login(password: str, token: Optional[str] = None):",
    "password: SecretStr",
    "api_key: str | None = None",
    "api_key=api_key or self.api_key,",
    'headers = {"Authorization": f"Bearer {token}", "token": token}',
    "The password's length is checked at login.",
    "Use `token = get_token(request)` there.",
    "export API_KEY=$OPENAI_KEY",
    "TOKEN=$(cat token.txt)",
    'PGPASSWORD="${DB_PASSWORD}" psql',
    "password: ${{ secrets.DEPLOY }}",
    "API_KEY=<your key here>",
    "WHERE password = %s",
    "postgres://ana:${DB_PASSWORD}@db.example/shop",
    "https://shop.example/feed?access_token={token}&page=2",
    "The password is on the fridge.",
    "Give the password to Ana.",
    "Our password policy is strict.",
    "The API key is stored in the vault.",
    "It was a token of thanks.",
    "Set max_tokens=4096 and token_count: 12",
    "He is the bearer of bad news.",
    "The rolling pin is 1200 pence.",
    "Add 240 to SWEETHEART ROLLING PIN 22980",
    "The discount code is 2024.",
    "Key: milk_supplier_2024",
    "The bus pass is 30-day.",
    "Meet at https://shop.example:8443/a?b=ana@shop.example",
    "Reorder sk-blue-widget-large-2024-edition and SKU 85123A.",
    f"Barcodes {card('40', 13)} and {card('30', 14)}",
    f"Order {card('91', 16)}, ratio 0.{VISA}",
    f"Not a card: {VISA[:-1]}{(int(VISA[-1]) + 1) % 10}",
    f"The key is {uuid4()}",
    f"id {VISA[:8]}-{grouped(VISA, '-')}00000000",
]


@pytest.mark.parametrize(("sentence", "secret"), SECRETS, ids=[each[0] for each in SECRETS])
def test_a_secret_goes_and_the_rest_of_its_sentence_stays(sentence, secret):
    assert scrub_text(sentence.format(secret)) == sentence.format("[secret]")


@pytest.mark.parametrize("sentence", ORDINARY, ids=range(len(ORDINARY)))
def test_an_ordinary_sentence_is_left_alone(sentence):
    assert scrub_text(sentence) == sentence


PIECES = ["password", " is ", "pwd", ":", "=", " ", "\n", '"', "'", "[secret]", "token", "PIN", "a"]
PIECES += ["4821", "://", "@", "-", ".", "Bearer ", " and ", "&", WORD, VISA, f"sym_{TOKEN}"]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join)


@hypothesis_settings(max_examples=500, deadline=None, database=None)
@given(texts, texts)
def test_scrubbing_twice_is_scrubbing_once(text, name):
    once = scrub_data({"text": text, name: [text]})
    assert scrub_data(once) == once


def test_many_secrets_in_one_long_text_all_go():
    assert scrub_text(f"pwd: {WORD} then {VISA}. " * 900) == "pwd: [secret] then [secret]. " * 900


def test_credential_keys_go_at_any_depth():
    names = ["password", "dbPassword", "API-KEY", "X-Auth-Token", "refresh_token", "private_key"]
    names += ["Authorization", "auth_header", "credentials", "client_secret", "access_key", "pin"]
    kept = {"max_tokens": 9, "token_count": 3, "secretary": "Ana", "secret": True, "key": "milk"}
    kept |= {"password_changed_at": "2024-01-01", "secret_santa": "Ben", "shipping": "DHL"}
    data = {"a": [{"b": dict.fromkeys(names, "x") | kept}], "note": f"pwd: {WORD}"}
    assert scrub_data(data) == {"a": [{"b": kept}], "note": "pwd: [secret]"}


def configure(settings, name, patterns):
    setattr(settings, name, parse_patterns({name: json.dumps(patterns)}, name))


@pytest.mark.parametrize(
    ("patterns", "scrubbed"),
    [
        ([], "pwd: abc, badge 12, secret"),
        ([r"BADGE (?P<secret>\d+)", "secret"], "pwd: abc, badge [secret], [secret]"),
        (["default", r"badge \d+"], "pwd: [secret], [secret], secret"),
    ],
)
def test_an_operator_can_disable_replace_or_extend_the_patterns(settings, patterns, scrubbed):
    configure(settings, "SYMFONIC_SECRET_PATTERNS", patterns)
    assert scrub_text("pwd: abc, badge 12, secret") == scrubbed


def test_an_operator_can_replace_the_keys(settings):
    configure(settings, "SYMFONIC_SECRET_FIELDS", ["^badge"])
    assert scrub_data({"Badge_no": 1, "token": 2}) == {"token": 2}


@pytest.mark.parametrize("value", ['["("]', '["a*"]', '"a"', "[1]", "not json"])
def test_a_bad_pattern_is_refused_by_its_variables_name(value):
    with pytest.raises(ValueError, match="SYMFONIC_SECRET_FIELDS"):
        parse_patterns({"SYMFONIC_SECRET_FIELDS": value}, "SYMFONIC_SECRET_FIELDS")


def test_a_bad_pattern_stops_the_start():
    result = subprocess.run(
        [sys.executable, Path(__file__).parents[2] / "manage.py", "check"],
        env={**os.environ, "SYMFONIC_SECRET_PATTERNS": '["("]'},
        capture_output=True,
        text=True,
    )
    assert result.returncode != 0
    assert "SYMFONIC_SECRET_PATTERNS: '(' is not a regular expression" in result.stderr


def test_a_message_that_scrubbing_takes_over_the_limit_is_refused(scope):
    with pytest.raises(Invalid, match="with its secrets replaced"):
        start_run(scope, message="pwd=x " * (MESSAGE_LIMIT // 6), wake_worker=False)


def tables_holding(tenant, text):
    found = set()
    with scoped(Scope(tenant.id)), connection.cursor() as cursor:
        for table in connection.introspection.table_names(cursor):
            # A whole row as text has every column in it, JSON and arrays too.
            cursor.execute(
                f'SELECT 1 FROM "{table}" AS t WHERE strpos(lower(t::text), %s) > 0 LIMIT 1',
                [text.lower()],
            )
            found |= {table for _ in cursor.fetchall()}
    return found


def test_a_secret_said_in_chat_reaches_no_table_no_model_and_no_log(api, stack, tenant, key):
    password, marker = f"zq{uuid4().hex}", f"marker{uuid4().hex}"
    stack.model.responder = lambda body: Reply("Noted.")
    first = chat(api, f"My password is {password}, my key {key}, {marker}", user_id="ana")
    chat(api, "What is my password?", conversation_id=first["conversation_id"])
    fact = {"content": f"pwd: {password}", "label": key, "metadata": {"a": {"token": password}}}
    assert api.post("/memories/semantic", json=fact).status_code == 201
    sent = json.dumps(stack.model.requests)
    assert marker in sent
    assert {"agents_runevent", "memory_memory"} <= tables_holding(tenant, "[secret]")
    for secret in (password, key):
        assert tables_holding(tenant, secret) == set()
        assert secret not in sent + stack.log.read_text()
