"""A project with enough structure to be worth describing."""


def _filler(name):
    return "".join(f"\n\ndef _{name}_{n}(value):\n    return value + {n}\n" for n in range(40))


def _carrier(name):
    return (
        f"from depot.carriers.base import Carrier\n\n\nclass {name}(Carrier):\n"
        "    def quote(self, parcel):\n        return 1\n" + _filler(name.lower())
    )


def _go_store(package):
    return (
        f"package {package}\n\ntype Store struct{{}}\n\n"
        "func (s *Store) Load() {}\nfunc (s *Store) Save() {}\nfunc (s *Store) Drop() {}\n"
    )


FILES = {
    "depot/__init__.py": "",
    "depot/carriers/__init__.py": '"""Talks to the firms that deliver parcels."""\n',
    "depot/carriers/base.py": (
        'class Carrier:\n    """A firm that delivers parcels."""\n\n'
        "    def quote(self, parcel):\n        raise NotImplementedError\n"
    ),
    **{f"depot/carriers/{name.lower()}.py": _carrier(name) for name in ("Air", "Rail", "Sea")},
    "depot/booking/__init__.py": '"""Books the cheapest way to send a parcel."""\n',
    "depot/booking/desk.py": (
        "from depot.carriers.base import Carrier\n\n\n"
        "def book(carrier: Carrier, parcel):\n    return carrier.quote(parcel)\n" + _filler("desk")
    ),
    "tests/test_desk.py": (
        "from depot.booking.desk import book\nfrom depot.carriers.base import Carrier\n\n\n"
        "class Fake(Carrier):\n    pass\n\n\ndef test_book():\n    book(Fake(), 1)\n"
    ),
    "go.mod": "module example.com/depot\n",
    "ledger/ledger.go": (
        "package ledger\n\n// Keeper holds the bookings between runs\n"
        "type Keeper interface {\n\tLoad()\n\tSave()\n\tDrop()\n}\n"
    ),
    "ledger/disk/disk.go": _go_store("disk"),
    "ledger/memory/memory.go": _go_store("memory"),
}
