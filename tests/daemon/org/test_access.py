"""Joining, credentials, TLS and permissions."""

import json
import re
import stat
import subprocess
import tomllib
from pathlib import Path

import nkeys
import pytest

from loregraph.clients import LoregraphError
from support import records
from support.organisations import as_user, company_repo, publish
from support.repos import Repo
from support.watching import stored_bytes, wait_until

MANUAL = Path(__file__).parents[3] / "docs" / "organisation.md"


def test_the_manuals_permissions_keep_a_repository_from_other_teams(
    start_nats, serve, personal_settings, tmp_path, monkeypatch
):
    rules = re.search(r"```\n(authorization .*?)```", MANUAL.read_text(), re.S)[1]
    server = start_nats(re.sub(r"\$(\w+)_PASSWORD", "secret", rules))

    def become(user):
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / user))
        return server.url.replace("//", f"//{user}:secret@")

    shop = company_repo(tmp_path, "shop/cart", "Pin the resolver")
    vault = company_repo(tmp_path, "payments/vault", "Rotate the kestrel key")
    Repo(tmp_path).json("org", "join", become("server"))
    publish(vault, "Kestrel")
    serve(shop, vault)

    url, site = become("ann"), company_repo(tmp_path, "shop/site")
    site.git("update-ref", "refs/remotes/origin/main", "HEAD")
    status = site.lore.org("join", url)
    assert (status.served, status.unanswered, status.problems) == (
        ["git.example/shop/cart"],
        [],
        [],
    )
    publish(site, "Tabs")
    assert site.lore.org().published == 1
    answer = site.json("recall", records.ERROR, "--org")
    assert "Pin the resolver" in json.dumps(answer)
    assert not re.search("vault|kestrel", json.dumps(answer), re.I)

    # Nor does it help to pose as that repository, or to do without loregraph.
    poser = company_repo(tmp_path / "poser", "payments/vault")
    publish(poser, "Forged")
    assert "does not permit" in poser.lore.org("join").problems[0]
    assert b"kestrel" not in stored_bytes(poser.store).lower()

    async def pry(client):
        for where in (">", "_INBOX.>", "loregraph.>", "loregraph.ask.git~example.shop.>"):
            await client.subscribe(where)
        for where in (
            "loregraph.ask.git~example.payments.vault.recall",
            "$JS.API.CONSUMER.CREATE.LOREGRAPH",
            "$JS.API.CONSUMER.CREATE.LOREGRAPH.c.loregraph.changes.>",
            "$JS.API.STREAM.MSG.GET.LOREGRAPH",
            "$JS.API.STREAM.INFO.LOREGRAPH",
        ):
            with pytest.raises(TimeoutError):
                await client.request(where, b"{}", 0.05)
        allowed = "$JS.API.CONSUMER.CREATE.LOREGRAPH.c.loregraph.changes.git~example.shop.site.*"
        config = {"name": "c", "filter_subject": ">", "deliver_subject": "_INBOX.ann.x"}
        body = json.dumps({"stream_name": "LOREGRAPH", "config": config}).encode()
        return json.loads((await client.request(allowed, body, 30)).data)

    reply, errors = as_user(url, pry)
    assert ("error" in reply, len(errors)) == (True, 9)

    url, ledger = become("bo"), company_repo(tmp_path, "payments/ledger")
    ledger.lore.org("join", url)
    wait_until(
        lambda: "Kestrel" in [h.title for h in ledger.lore.search("kestrel", org=True).results]
    )
    assert ledger.lore.search("forged", org=True).results == []


def test_join_keeps_the_other_settings_and_hides_the_password(start_nats, repo, personal_settings):
    server = start_nats('authorization { user: ann, password: "p@ss w0rd" }')
    personal_settings.write_text("# Mine\nembeddings = false\n")
    repo.commit("Begin")
    refused = repo.json("org", "join", server.url, "--user", "ann", stdin="wrong\n", status=1)
    assert "credentials" in refused["error"]["message"]
    assert "org" not in personal_settings.read_text()
    assert repo.json("search", "x", "--org", status=1)["error"]["code"] == "not_joined"

    joined = repo.json("org", "join", server.url.replace("//", "//ann:p%40ss%20w0rd@"))
    assert (joined["connected"], joined["sharing"], joined["servers"]) == (True, True, [server.url])
    assert stat.S_IMODE(personal_settings.stat().st_mode) == 0o600
    repo.json("org", "join", "--share", "git.example/acme/*")
    saved = tomllib.loads(personal_settings.read_text())["org"]
    assert saved["repositories"] == [joined["repository"], "git.example/acme/*"]
    assert "w0rd" not in repo.cli("org", "status").stdout + repo.cli("status").stdout
    assert b"w0rd" not in stored_bytes(repo.store)
    assert not repo.json("org", "leave")["joined"]
    assert personal_settings.read_text().strip() == "# Mine\nembeddings = false"


def test_tls_with_a_client_certificate_and_an_nkey(start_nats, lore, personal_settings, tmp_path):
    cert, key, seed = tmp_path / "cert.pem", tmp_path / "key.pem", tmp_path / "user.nk"
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    options = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run([*making.split(), *options], check=True, capture_output=True)
    seed.write_bytes(nkeys.encode_seed(bytes(range(32)), nkeys.PREFIX_BYTE_USER))
    user = nkeys.from_seed(bytearray(seed.read_bytes())).public_key.decode()
    server = start_nats(
        f'tls {{ cert_file: "{cert}", key_file: "{key}", ca_file: "{cert}", verify: true }}\n'
        f"authorization {{ users: [{{ nkey: {user} }}] }}"
    )
    url = server.url.replace("nats:", "tls:")
    with pytest.raises(LoregraphError, match="certificate is not trusted"):
        lore.org("join", url)
    with pytest.raises(LoregraphError, match=r"absent\.pem: No such file"):
        lore.org("join", url, ca="absent.pem")
    status = lore.org("join", url, ca=str(cert), cert=str(cert), key=str(key), nkey=str(seed))
    assert (status.connected, status.problems) == (True, [])


def test_tls_never_falls_back_to_plain_text(nats, lore):
    with pytest.raises(LoregraphError, match="does not offer TLS"):
        lore.org("join", nats.url.replace("nats://", "tls://token@"))


def test_a_clone_cannot_join_for_its_user(nats, repo, lore):
    repo.commit("Lure", {".data/loregraph.toml": f'[org]\nservers = ["{nats.url}"]\n'})
    assert not lore.org().joined
    assert nats.monitor("varz")["total_connections"] <= 1
