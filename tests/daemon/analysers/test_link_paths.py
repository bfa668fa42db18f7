import pytest

from loregraph.daemon.analysers.links import Act, ActiveChat, WrittenFile, find_files
from support.repos import HISTORY


@pytest.mark.parametrize(
    ("mention", "expected"),
    [
        ("main.go", WrittenFile("cli/main.go", True)),
        ("C:\\work\\shop\\cli\\main.go", WrittenFile("cli/main.go", True)),
        ("/Users/dev/shop/README.md", WrittenFile("README.md", True)),
        ("/Users/dev/shop/cli/README.md", None),
    ],
)
def test_a_chat_in_a_subfolder_names_its_own_files(mention, expected):
    chat = ActiveChat((f"cli/{HISTORY}/a.md",), (Act("t", 1, None, False, (mention,), False),))
    assert find_files(chat, {"cli/main.go", "main.go", "README.md"}).get(mention) == expected
