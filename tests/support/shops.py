"""A small project with a history, for questions about code."""

import contextlib

from loregraph.clients import Client
from support.repos import Repo

FILES = {
    "README.md": "# Shop\n\nShop sells things over the counter.\n\n"
    "## Prices\n\nCall `total_price`.\n",
    "shop/__init__.py": "",
    "shop/prices.py": (
        '"""Works out what a basket costs."""\n\n\n'
        "def total_price(items):\n"
        '    """Add up the items, with the wholesale discount."""\n'
        "    return sum(item.cost for item in items if item.cost)\n\n\n"
        "def currency():\n    return 'EUR'\n"
    ),
    "shop/basket.py": (
        "from shop.prices import total_price\n\n\n"
        'class Basket:\n    """What a customer has picked."""\n\n'
        "    def checkout(self):\n        return total_price(self.items)\n"
    ),
    "shop/till.py": (
        "from shop.basket import Basket\n\n\n"
        "def ring_up(basket: Basket):\n    return basket.checkout()\n"
    ),
    "shop/labels.py": "from shop import prices\n\n\ndef label():\n    return prices.currency()\n",
    "tests/test_prices.py": (
        "from shop.prices import total_price\n\n\n"
        "def test_empty():\n    assert total_price([]) == 0\n"
    ),
    "config/rates.toml": "vat = 19\n",
}


def build_shop(repo):
    """`prices.py` began elsewhere, and has always changed with `rates.toml`."""
    early = {path.replace("shop/prices", "prices"): text for path, text in FILES.items()}
    repo.commit("open the shop", early)
    for number in range(3):
        files = {
            "prices.py": FILES["shop/prices.py"] + f"# {number}\n",
            "config/rates.toml": f"vat = {number}\n",
        }
        repo.commit(f"new rates {number}", files, author="Pricing <pricing@example.com>")
    repo.commit("move prices", {"prices.py": None, "shop/prices.py": FILES["shop/prices.py"]})
    return repo


@contextlib.contextmanager
def served_shop(folder):
    """With one daemon for many tests. One that changes it calls `reset_shop` afterwards."""
    repo = build_shop(Repo.create(folder))
    repo.git("tag", "start")
    with Client(repo, timeout=60) as lore:
        lore.update()
        yield repo, lore
        lore.daemon("stop")


def reset_shop(repo):
    repo.git("switch", "--force", "-C", "main", "start")
    repo.git("clean", "-ffdx")


def names(hits):
    return [hit.title for hit in hits]
