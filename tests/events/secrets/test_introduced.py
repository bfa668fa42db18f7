"""Secrets that only a word or a flag gives away, and the ordinary text that resembles them."""

import random
import re
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loregraph.events.secrets import mask_secrets
from support.masking import check

SENTENCES = [
    "ok so the password is § until Monday",
    "The password is §.",
    "The password's §",
    "Its password was §, I think",
    "Sign in with password § please",
    "The password for the staging database is §",
    "The password for access to prod is now §.",
    "The admin password has been changed to § today",
    "I set the root password to § yesterday",
    "the password we agreed on was §",
    "Password (staging): §",
    "The password is: §",
    "The password is\n§ for now",
    "The password is:\n\n```\n§\n```",
    "The password is `§`.",
    "The password is **§**.",
    "The password is *§*.",
    "The password is **`§`**.",
    'The password is "§".',
    "The password is “§”.",
    "**Password**: §",
    "- **Password:** `§`",
    "| Password | § |",
    "Use § as the password.",
    "§ is the admin password",
    "user: ann, pass: §",
    "my pw is §",
    "my pwd is §",
    "pwd: §",
    "my access token is §, don't share it",
    "the password is admin / §",
    "The passphrase is §",
    "Here is my API key: §",
    "our API key for billing is §, keep it safe",
    "The client secret is §",
    "Das Passwort für ops lautet §.",
    "Kennwort: §",
    "Mein API-Schlüssel ist §",
    "Le mot de passe est §.",
    "Mot de passe\N{NO-BREAK SPACE}: §",
    "Le mot de passe de la base est « § ».",
    "Ma clé API est §",
    "A senha do banco é § agora",
    "CONTRASEÑA: §",
    "La clave es §",
    "La password è §",
    "Het wachtwoord is §",
    "Hasło: §",
    "Şifre: §",
    "Пароль от базы — §",
    "ПАРОЛЬ: §",
    "войди с паролем § и проверь",
    "密码是§，请保存",
    "把密码改成 §。",
    "密碼：§",
    "パスワードは§です。",
    "パスワードは「§」です",
    "APIキー：§",
    "비밀번호는 §입니다",
    "비밀번호: §",
]
COMMANDS = [
    "mysqldump -uroot -p§ shop > shop.sql",
    "docker exec -it mysql mariadb -u root -p'§'",
    "/usr/bin/mysql -h db \\\n  -p§ shop",
    '["mysql", "-u", "root", "-p§"]',
    "sshpass -p '§' scp -P 2222 -p a.txt host:",
    "sshpass -p§ ssh -p 2222 host",
    "podman login -p § quay.example.org",
    "az login --service-principal -u app -p §",
    "mongosh -u ann -p § shop",
    "valkey-cli -a § info",
    "sqlcmd -S db -U sa -P §",
    "ldapsearch -x -D cn=admin -w § -b dc=example",
    "unzip -P § a.zip",
    "7z x -p§ a.7z",
    "smbclient //nas/share -U ann%§",
    "curl --user 'ann:§' https://example.org",
    "htpasswd -bc .htpasswd ann §",
    "openssl rsa -in a.pem -passin pass:§",
    "keytool -list -storepass §",
    "wget --http-password=§ https://example.org",
    "influx --password §",
    "PGPASSWORD=§ psql",
    "echo '§' | docker login -u ann --password-stdin",
    "echo § | sudo -S reboot",
    "echo 'ann:§' | sudo chpasswd",
]
SETTINGS = [
    "ALTER USER ann WITH ENCRYPTED PASSWORD '§';",
    "alter role ann password '§';",
    "CREATE LOGIN ann WITH PASSWORD = N'§';",
    "ALTER USER a IDENTIFIED WITH caching_sha2_password BY '§';",
    "create user ann identified by §;",
    "SET PASSWORD FOR 'ann'@'%' = '§';",
    "<db:Password>§</db:Password>",
    '<password type="plain">\n  §\n</password>',
    "<password><![CDATA[§]]></password>",
    "<apiKey>§</apiKey>",
    '<user name="ann" password="§"/>',
    '<add key="DbPassword" value="§" />',
    '<property name="db.password">§</property>',
    "<name>db.password</name>\n<value>§</value>",
    "<key>Password</key>\n<string>§</string>",
    '- name: SMTP_PASSWORD\n  value: "§"',
    "   12→  - name: API_TOKEN\n   13→    value: §",
    "- value: §\n  name: DB_PASSWORD",
    '{"name": "DB_PASSWORD", "value": "§"}',
    '{"value":"§","name":"DB_PASSWORD"}',
    '<property value="§" name="password"/>',
    '<input type="password" value="§">',
    '{\\"name\\":\\"DB_PASSWORD\\",\\"value\\":\\"§\\"}',
    "db:\n  password: §\n  port: 5432",
    "password: |\n  §\n",
    "DB_PASSWORD_REPLICA=§",
    "DB_PASSWORD: ${DB_PASSWORD:-§}",
    "ENV DB_PASSWORD §",
    "define('DB_PASSWORD', '§');",
    'source.setPassword("§");',
    "requirepass §",
    "machine example.org login ann password §",
    "machine example.org\n  login ann\n  password §\n",
    "Set-Cookie: PHPSESSID=§; Path=/; HttpOnly",
    "curl -H 'Cookie: lang=en; connect.sid=§' https://example.org",
    "curl -b 'session=§' https://example.org",
    '{"cookie": "auth_token=§"}',
]
SECRETS = [
    "heron42x",
    "q7Zp2Lw9Xc4Vb8Nm",
    "3f2a9c1d5e7b8046a1c3",
    "Marsh-Wren_2031!",
    "Tr1ck#y&9z$Q",
    "P@ssw0rd",
    "tulip-anvil-orbit-mango",
    "TulipAnvilOrbitMango",
    "tulipanvilorbitmangoriver",
]
ORDINARY = [
    "OLDPWD=/srv/app2\nPWD=C:\\Users\\ann2\\shop",
    "PWD=/tmp/tmp.Xk3jd9Qa",
    "SSH_ASKPASS=ksshaskpass5",
    "DB_PASSWORD_FILE=/run/secrets/db2",
    "TLS_PRIVATE_KEY=certs/server-2031.pem",
    "AWS_SHARED_CREDENTIALS_FILE=~/.aws/creds2",
    "OBJECT_KEY=uploads/2031/7f3k2m9q8w1e5r4t6y",
    "RENDER_PASS=gbuffer2",
    "lighting_pass = deferred2",
    "proxy_pass backend01;",
    "ALLOW_EMPTY_PASSWORD=sometimes",
    "SMTP_PASSWORD=optional",
    "PASSWORD_MIN_LENGTH=12",
    "PASSWORD_HASHER=argon2id",
    "--- PASS: TestUserLogin2FA/case_12 (0.00s)",
    "Pass `timeout=30` to the client, and pass force_zip64 too.",
    "The password is case-sensitive.",
    "The password is base64-encoded.",
    "The password is **temporary**.",
    "The password is `null` here.",
    "The password is stored in vault2.",
    "The password is 8-20 characters.",
    "The password is wrong!",
    "Send the password to server01.",
    "Password reset is PROJ-1234.",
    "Fix password reset: 3f2a9c1",
    "Add password strength-meter",
    "The API key is read-only.",
    "The API key is OPENAI_API_KEY.",
    "The key is user_id2.",
    "Bump sealed-secrets to v2.5.19",
    "Passwort: erforderlich",
    "Das Passwort ist zurückgesetzt.",
    "La contraseña es obligatoria.",
    "Le mot de passe est expiré.",
    "A senha é inválida.",
    "пароль: обязателен",
    "密码是必填项",
    "パスワードはbcryptでハッシュ化します",
    "비밀번호는 SHA-256으로 저장됩니다",
    "mysql -u ann -p shop2031 < dump.sql",
    "docker run --name mysql -p3306:3306 mysql",
    "find . -name mysql -print",
    "mysql -e 'select 1' && mkdir -pv out2031",
    "sshpass -e ssh -p 2222 host",
    "docker compose -p shop2031 up",
    "psql -U ann -p 5432 shop",
    "The docker login -p flag is insecure.",
    "docker login -u ann -p $REGISTRY_PASSWORD",
    "git commit -a -m fix2031",
    "Rows are identified by 'order_no2'.",
    "password VARCHAR(255) NOT NULL",
    "<password>${env.DB_PASSWORD}</password>",
    '<label for="password">Passwort</label>',
    '<input type="password" name="login2" />',
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db-creds-2\n      key: pw2",
    "- name: REGION\n  value: europe-west4\n- name: DB_PASSWORD\n  valueFrom: {}",
    "Cookie: theme=solarized2; sidebar=collapsed2",
    '[{"name": "REGION", "value": "west2031"}, {"name": "DB_PASSWORD"}]',
    "Senha: obrigatória",
    'Pwd: "\\\\nas2\\share$", pwd: build2/out7',
    "shell.Pwd — Term2031 reads it",
    "the password check: `src/auth2/check.go:35-61`",
    "**Password reset mails:** Office365 drops them",
    "The token exchange is Log4Shell",
    "idToken: warehouseJwt,",
    "token: checkpointStrengthMark,",
    "the private key:\nR&D/notes/KEYS_2031.md:77",
    "PASSWORD_POLICY=strong2031",
    "PWD=/c/Users/ann/shop2",
    "Fix token expiry: 3f2a9c1d5e7b",
    'fields = ["password", "address2"]',
    'input("Password: ") + suffix2 + "!"',
    "password: string;\n  token: Uint8Array",
    "password: hashedValue,",
    "password = base64.b64decode(raw2)",
    "let key = SigningKey::from_bytes(&[42_u8; 32]);",
    "credentials: 'same-origin'",
    '"password": "Enter it again"',
    'token = "test-token-123456"',
    "src/password/reset2.py",
    "docs/Password Policy2031.pdf",
    "tests/test_auth.py::test_password[case12]",
    "PasswordStore::check2",
]
MARKS = ["[erased]", "[erased 2]", "[redacted:password]", "[redacted:github-token]"]
PLACES = SENTENCES + COMMANDS + SETTINGS


def checked(text):
    """With each mask as `§`."""
    return re.sub(r"\[redacted:[a-z-]+\]", "§", check(text))


@pytest.mark.parametrize("place", PLACES, ids=ascii)
def test_a_secret_of_any_shape_is_masked_and_nothing_else(place):
    for text in (place, place.replace("\n", "\r\n")):
        assert [s for s in SECRETS if checked(text.replace("§", s)) != text] == []


@pytest.mark.parametrize("place", PLACES, ids=ascii)
def test_a_mark_is_no_value(place):
    for text in (place.replace("§", mark) for mark in MARKS):
        assert mask_secrets(text) == text


@pytest.mark.parametrize("text", ORDINARY, ids=ascii)
def test_ordinary_text_is_kept(text):
    assert mask_secrets(text) == text


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("mysql -uroot -p§ shop", "marmalade"),
        ("sshpass -p '§' ssh host", "two words"),
        ("CREATE ROLE a PASSWORD '§';", "marmalade"),
        ("<password>§</password>", "marmalade"),
        ("- name: DB_PASSWORD\n  value: §", "marmalade"),
        ("machine example.org login ann password §", "marmalade"),
        ("Passwort: §", "sonnenblume"),
        ('the password is "§"', "marmalade"),
        ('password = "§"', "tulip anvil orbit mango"),
        ("the password is §", "73019284"),
        ("the password is § now", "Grüße2031"),
        ("JWT_SECRET=§", "dev-jwt-secret-not-for-use"),
        ("  SESSION_SECRET: §", "e2e-test-secret-for-ci"),
        ('password = "§"', "warehouse-secret"),
        ("some-tool -u ann -p § sync", "Winter2031"),
    ],
)
def test_a_firm_introducer_asks_little_of_its_value(place, secret):
    assert checked(place.replace("§", secret)) == place


@pytest.mark.parametrize(
    ("alphabet", "length"),
    [
        (string.ascii_letters + string.digits, 12),
        (string.ascii_letters + string.digits + "+/", 40),
        (string.ascii_letters + string.digits + "!@#$%^&*-_", 16),
        (string.ascii_lowercase + string.digits, 20),
        (string.ascii_uppercase + "234567", 32),
        (string.ascii_letters, 32),
        ("0123456789abcdef", 32),
    ],
)
@pytest.mark.parametrize("place", ["the password is § now", "token: §", "mysql -p§ shop"])
def test_nearly_every_generated_secret_is_masked_whole(alphabet, length, place):
    draw = random.Random(1)
    secrets = ["".join(draw.choices(alphabet, k=length)) for _ in range(300)]
    missed = [secret for secret in secrets if checked(place.replace("§", secret)) != place]
    assert len(missed) <= 3


def test_a_long_value_is_masked_to_its_end():
    assert checked(f"PASSWORD={'x1é' * 5000} next") == "PASSWORD=§ next"


def test_a_text_that_keeps_uncovering_secrets_is_masked_whole(monkeypatch):
    # Each mask shortens the command, which brings the next flag within reach of its program.
    text = "mysql " + f"-p{'x1Y' * 100} " * 4 + "\nnext"
    assert checked(text) == "mysql " + "-p§ " * 4 + "\nnext"
    monkeypatch.setattr("loregraph.events.secrets._MOST_PASSES", 3)
    assert checked(text) == "§\n"


PIECES = sorted({piece for place in PLACES for piece in re.split(r"(§| )", place)} - {"§"})
PARTS = st.one_of(
    st.sampled_from([*PIECES, *MARKS, *"\n\t\r\"'\\:=é\x1b"]),
    st.sampled_from([*SECRETS, " "]),
    st.builds(str.replace, st.sampled_from(PLACES), st.just("§"), st.sampled_from(SECRETS)),
)


@settings(max_examples=300)
@given(st.lists(PARTS, max_size=10).map("".join), st.sampled_from([str, str.upper, str.title]))
def test_the_quick_check_misses_nothing_and_masking_twice_changes_nothing(text, recase):
    checked(recase(text))
