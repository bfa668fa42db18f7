import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregraph.daemon.org.joining import joined_settings
from loregraph.daemon.org.names import name_in, repository_name, subject
from loregraph.events.requests.org import Joining
from loregraph.events.support.errors import LoregraphError
from support.repos import Repo


@pytest.mark.parametrize(
    "url",
    [
        "git@git.example:Acme/Shop.git",
        "git.example:acme/shop",
        "ssh://git@git.example:2222/acme/shop.git/",
        "https://ann:p@ss@Git.Example/acme/shop",
    ],
)
def test_each_spelling_of_a_remote_is_one_name(repo, url):
    repo.git("remote", "add", "upstream", url)
    assert repository_name(repo.root) == "git.example/acme/shop"


def test_local_clones_share_a_name_and_namesakes_do_not(repo, tmp_path):
    first = repo.commit("Begin")
    grandchild = repo.clone(tmp_path / "a.git", "--bare").clone(tmp_path / "b")
    assert repository_name(grandchild.root) == repository_name(repo.root) == f"repo-{first[:8]}"
    other = Repo.create(tmp_path / "other" / "repo")
    other.commit("Something else")
    assert repository_name(other.root) != repository_name(repo.root)


@given(st.lists(st.text("a.~*> %_é\n", min_size=1), min_size=1, max_size=4))
def test_a_name_is_text_in_a_subject(parts):
    made = subject("ask", "/".join(parts), "search")
    assert (name_in(made), made.count(".")) == ("/".join(parts), len(parts) + 2)
    assert not set(made) & set("*> \n")


def test_another_organisation_gets_neither_the_repositories_nor_the_login(personal_settings):
    personal_settings.write_text(
        '[org]\nservers = ["nats://a.example:4222"]\nrepositories = ["old"]\ntoken = "t"\n'
    )
    same = joined_settings(Joining(urls=("A.example,b.example:1",)), "new")
    assert (same.repositories, same.token) == (("old", "new"), "t")
    other = joined_settings(Joining(urls=("b.example",)), "new")
    assert (other.repositories, other.token) == (("new",), None)
    with pytest.raises(LoregraphError, match="nats://HOST:PORT"):
        joined_settings(Joining(urls=("https://a.example",)), None)
