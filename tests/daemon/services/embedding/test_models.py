from types import SimpleNamespace

import pytest
from tokenizers import Tokenizer

from loregraph.daemon.services.embedding import model, shared
from loregraph.daemon.services.embedding.encoder import Reranker
from loregraph.daemon.services.embedding.models import Models
from loregraph.daemon.services.embedding.unigram import Unigram
from loregraph.daemon.settings import Settings
from loregraph.events.wire.model_line import model_socket
from support.watching import wait_until

FOREIGN = SimpleNamespace(has_foreign_chats=True)


def test_the_reranker_gives_the_scores_of_its_unquantised_weights(downloaded_model):
    reranker = Reranker(model.ModelFolder(downloaded_model / "reranker"))
    passages = [
        "The build fails because the lock file names a package that was withdrawn.",
        "The build of the chart's legend is drawn in grey.",
    ]
    # By a plain forward pass in numpy.
    expected = pytest.approx([8.91, -9.14], abs=0.5)
    assert reranker.scores("Why does the build fail?", passages) == expected
    assert len(reranker.scores("why " * 9000, ["", "\ud800", "long " * 9000])) == 3


def test_our_multilingual_tokenizer_agrees_with_the_published_one(multilingual_model):
    path = multilingual_model / model.TOKENIZER
    ours, theirs = Unigram(path), Tokenizer.from_file(path).compile()
    for text in ("Die Größe\tschlägt fehl…", "重启后，login 失败 𓀀𓀁", "می\u200cشود a_b()", ""):
        assert ours.ids(text, 99) == theirs.encode(text).ids
    assert len(ours.ids("Wort " * 99, 20)) == 20


def test_a_copy_is_told_from_other_models(downloaded_model):
    folder = model.ModelFolder(downloaded_model)
    assert folder.profile == "english"
    assert model.ModelFolder(downloaded_model / "reranker").profile == "words"


def test_long_work_that_is_given_up_leaves_the_line_for_queries_open(downloaded_model):
    try:
        encoder = shared.SharedEncoder(model.ModelFolder(downloaded_model))
        work = encoder.encode_many(["a text"] * 500)
        next(work)
        work.close()
        model_socket().unlink()
        assert len(encoder.encode("a question")) == encoder.dimensions
    finally:
        shared.let_go()


@pytest.fixture
def english_is_here(tmp_path, monkeypatch, downloaded_model):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for published in (model.ENGLISH, model.RERANKER):
        place = model.model_folder(published, None).path
        place.parent.mkdir(parents=True, exist_ok=True)
        place.symlink_to(downloaded_model / published.subfolder)


def test_foreign_chats_fetch_nothing_offline_or_switched_off(english_is_here, monkeypatch):
    offline = Models(Settings(), FOREIGN, print)
    assert offline.start_downloads(again=True) == []
    status = offline.describe(0)
    assert status.state == "ready" and "not in English" in status.message
    assert "HF_HUB_OFFLINE" in status.message
    monkeypatch.delenv("HF_HUB_OFFLINE")
    assert Models(Settings(embeddings=False), FOREIGN, print).start_downloads(again=True) == []


def test_a_failed_download_leaves_the_english_model_serving(english_is_here, monkeypatch):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    models = Models(Settings(), FOREIGN, print)
    models.multilingual.folder.path.write_text("A file is in the folder's place.")
    (notice,) = models.start_downloads(again=False)
    assert "480 MB" in notice and "not in English" in notice and "keywords" not in notice
    wait_until(lambda: not models.is_downloading)
    assert models.chosen is models.english and "failed" in models.describe(0).message
    assert models.start_downloads(again=False) == []
