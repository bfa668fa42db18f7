"""Embeddings: getting the model, what it finds, and life without it."""

import shutil

import psutil

from loregraph.clients import Client
from loregraph.daemon.services.embedding.cache import CACHE_NAME
from loregraph.daemon.services.embedding.encoder import Encoder
from loregraph.daemon.services.embedding.model import ModelFolder
from loregraph.daemon.services.embedding.shared import ModelsGone
from loregraph.daemon.sources import embedding_order
from loregraph.daemon.sources.embeddings import Embedder
from support import troubles
from support.chats import chat
from support.repos import Repo
from support.watching import has_ended, running_daemon, titles, wait_until

SUBJECT = "Throttle sign-in attempts so that passwords cannot be guessed"
PARAPHRASE = "limit brute force login tries"


def embedded(lore):
    lore.update()
    return wait_until(lambda: not (status := lore.status()).pending and status.model, 90)


def test_without_the_model_keywords_serve_and_status_says_so(repo, lore):
    repo.commit(SUBJECT)
    assert lore.update().notes == []
    model = lore.status().model
    assert model.state == "absent" and "keywords alone" in model.message
    assert titles(lore, "throttle passwords") == [SUBJECT]
    assert titles(lore, PARAPHRASE) == []
    assert lore.status().pending == {}


def test_the_model_is_downloaded_once_with_notice(
    repo, tmp_path, monkeypatch, downloaded_model, cold_start
):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    repo.commit(SUBJECT)
    with Client(repo, timeout=60) as lore:
        assert titles(lore, "throttle") == [SUBJECT]
        assert lore.status().model.state == "absent"
        (notice,) = lore.init().notes
        assert all(said in notice for said in ("huggingface.co", "24 MB", "ms-marco", "92 MB"))
        assert "multilingual" not in notice
        model = embedded(lore)
        assert (model.state, model.message) == ("ready", "")
        assert not list((tmp_path / "cache").rglob("*.safetensors"))
        lore.daemon("stop")
        assert lore.update().notes == []
        assert [hit.title for hit in lore.recall(PARAPHRASE).results] == [SUBJECT]


def test_switched_off_nothing_is_downloaded(repo, tmp_path, monkeypatch, personal_settings):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    personal_settings.write_text("embeddings = false")
    with Client(repo, timeout=60) as lore:
        assert lore.init().notes == []
        assert lore.status().model.state == "off"
    assert not (tmp_path / "cache").exists()


def test_a_broken_model_is_reported_and_left_alone(repo, tmp_path, personal_settings, lore):
    (folder := tmp_path / "model").mkdir()
    for name in ("tokenizer.json", "model.onnx"):
        (folder / name).write_text("{}")
    personal_settings.write_text(f'model_folder = "{folder}"')
    repo.commit(SUBJECT)
    model = embedded(lore)
    assert model.state == "failed" and str(folder) in model.message
    assert titles(lore, "throttle passwords") == [SUBJECT]
    assert len(list(folder.iterdir())) == 2


def test_a_broken_reranker_is_reported_and_the_vectors_serve(
    repo, tmp_path, downloaded_model, personal_settings, lore
):
    (broken := tmp_path / "model" / "reranker").mkdir(parents=True)
    for name in ("tokenizer.json", "onnx"):
        (broken.parent / name).symlink_to(downloaded_model / name)
    for name in ("tokenizer.json", "model.onnx"):
        (broken / name).write_text("{}")
    personal_settings.write_text(f'model_folder = "{broken.parent}"')
    repo.commit(SUBJECT)
    model = embedded(lore)
    assert model.state == "ready" and f"{broken} holds no model that runs" in model.message
    assert titles(lore, PARAPHRASE) == [SUBJECT]


GERMAN_REPAIR = (
    "Der Export zeigt statt der Umlaute nur Fragezeichen.",
    "Die Ursache ist, dass die Datei als Latin-1 gespeichert wird. Ich habe auf UTF-8 umgestellt.",
    "Super, jetzt funktioniert es.",
)
CHINESE_REPAIR = (
    "上传大文件的时候总是超时报错。",
    "原因是代理的超时时间太短。我把超时时间改成了 120 秒。",
    "还是不行，一样的错误。",
)


def test_chats_in_another_language_get_the_multilingual_model_for_good(
    repo, tmp_path, downloaded_model, multilingual_model, personal_settings, lore
):
    (folder := tmp_path / "model").mkdir()
    for name in ("tokenizer.json", "onnx", "reranker"):
        (folder / name).symlink_to(downloaded_model / name)
    (folder / "multilingual").symlink_to(multilingual_model)
    personal_settings.write_text(f'model_folder = "{folder}"')
    repo.commit(SUBJECT)
    assert embedded(lore).name == "model"
    english = Encoder(ModelFolder(folder))
    # As the daemon of another repository sends it.
    signed = english.identity + english.encode(PARAPHRASE)
    assert titles(lore, "quarterly tax forms", embedding=signed) == [SUBJECT]
    said = ("Nach jedem Neustart sind die Warenkörbe der Kunden leer.", "Sie lagen nur im RAM.")
    repo.write(".specstory/history/de.md", chat(*said))
    assert embedded(lore).name == "multilingual"
    assert titles(lore, "限制登录次数，防止密码被猜中") == [SUBJECT]
    assert titles(lore, "quarterly tax forms", embedding=signed) == []
    assert "Warenkörbe" in lore.search("shopping carts vanish on reboot").results[0].snippet
    repo.write(".specstory/history/repair-de.md", troubles.timed(*GERMAN_REPAIR, session="de"))
    repo.write(".specstory/history/repair-zh.md", troubles.timed(*CHINESE_REPAIR, session="zh"))
    lore.update()
    outcomes = {hit.fix: hit.outcome for hit in lore.list(kind="lesson").results}
    assert [outcome for fix, outcome in outcomes.items() if "UTF-8" in fix] == ["fixed"]
    assert [outcome for fix, outcome in outcomes.items() if "120" in fix] == ["failed"]
    (repo.root / ".specstory/history/de.md").unlink()
    lore.update()
    lore.daemon("stop")
    assert lore.status().model.name == "multilingual"


def test_meaning_finds_what_words_cannot_and_outlives_damage_but_not_erasure(
    with_model, repo, lore
):
    repo.commit(SUBJECT)
    repo.commit("Draw the chart's legend in grey", {"docs/pets.md": "# Pets\n\nDogs need walks."})
    count = embedded(lore).embedded
    answer = lore.search(PARAPHRASE)
    assert [hit.title for hit in answer.results] == [SUBJECT]
    assert answer.notes == ["Nothing has these words; these are near in meaning."]
    assert titles(lore, "a pet dog must get exercise", kind="doc") == ["docs/pets.md: Pets"]
    assert titles(lore, "quarterly tax forms") == titles(lore, PARAPHRASE, at=0) == []
    cache = repo.store / "cache"
    for damage in (
        lambda: (cache / CACHE_NAME).write_text("x" * 5000),
        lambda: shutil.rmtree(cache),
    ):
        lore.daemon("stop")
        damage()
        assert embedded(lore).embedded == count
        assert titles(lore, PARAPHRASE) == [SUBJECT]
    lore.erase(SUBJECT, yes=True)
    embedded(lore)
    assert titles(lore, PARAPHRASE) == []


def model_process():
    (pid,) = Client.all_daemons().models
    return psutil.Process(pid)


def test_answers_come_and_the_daemon_stops_while_it_embeds(
    with_model, home, repo, lore, cold_start
):
    talk = [f"Step {n} of the migration " + "moves a table across. " * 30 for n in range(3000)]
    repo.write(".specstory/history/long.md", chat(*talk))
    lore.update()
    daemon = psutil.Process(lore.status().daemon.pid)
    wait_until(lambda: Client.all_daemons().models)
    models = model_process()
    workers = wait_until(lambda: [child for child in models.children() if child.nice() == 19])
    answer = lore.search("step 2999 migration")
    assert answer.results and answer.pending["embeddings"] > 0
    said = repo.cli("recall", "How is the kettle descaled?").stdout
    assert "Nothing is known" not in said and "Still indexing (embeddings" in said
    lore.daemon("stop")
    wait_until(lambda: all(has_ended(process.pid) for process in (daemon, models, *workers)))


def test_repositories_share_one_model_process_which_comes_back_when_it_is_needed(
    with_model, home, personal_settings, repo, lore, tmp_path
):
    other = Repo.create(tmp_path / "other")
    with Client(other, timeout=60) as second:
        for one, client in ((repo, lore), (other, second)):
            one.commit(SUBJECT)
            client.update()
        for client in (lore, second):
            embedded(client)
            assert titles(client, PARAPHRASE) == [SUBJECT]
            mapped = psutil.Process(client.status().daemon.pid).memory_maps()
            assert not any("onnxruntime" in one.path for one in mapped)
        (first := model_process()).kill()
        wait_until(lambda: has_ended(first.pid))
        assert titles(lore, "throttle passwords") == [SUBJECT]
        wait_until(lambda: titles(lore, PARAPHRASE) == [SUBJECT])
    models = model_process()
    stopped = Client.all_daemons("stop")
    assert len(stopped.daemons) == 2
    wait_until(lambda: has_ended(models.pid))

    personal_settings.write_text(personal_settings.read_text() + "rest_after_seconds = 1\n")
    embedded(lore)
    models = model_process()
    wait_until(lambda: lore.daemon().resting and has_ended(models.pid))
    assert titles(lore, PARAPHRASE) == [SUBJECT]


def test_a_failure_is_told_only_until_embedding_goes_on(with_model, home, repo, monkeypatch):
    was_failing = []

    def embed(self, *arguments, real=Embedder._embed):
        was_failing.append(self.worker.error is not None)
        if len(was_failing) == 1:
            raise ModelsGone("it has ended")
        real(self, *arguments)

    monkeypatch.setattr(embedding_order, "DOCUMENTS_A_BATCH", 1)
    monkeypatch.setattr(Embedder, "_embed", embed)
    for number in range(3):
        repo.commit(f"{SUBJECT}, part {number}")
    with running_daemon(repo.root) as daemon:
        daemon.catch_up()
        worker = daemon.parts.get(Embedder).worker
        wait_until(lambda: worker.run_within(0) or len(was_failing) >= 3)
    assert was_failing[:3] == [False, True, False]
