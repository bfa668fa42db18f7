"""Commits that analysis finds something in."""

SOCKETS = (
    "Replace polling with websockets in the order feed\n\n"
    "Polling every second overloaded the gateway, because each open tab made its own requests. "
    "A single websocket per tab now carries order updates instead."
)
POSTGRES = (
    "Switch the ledger store from MySQL to Postgres\n\n"
    "We chose Postgres because its JSONB indexes make audit queries fast, "
    "and MySQL needed a full table scan for each of them."
)


def decide(repo, message=SOCKETS, path="shop/feed.py"):
    code = "".join(f"def step_{n}(order):\n    return order + {n}\n\n" for n in range(20))
    return repo.commit(message, {path: f"# {message.splitlines()[0]}\n{code}"})


def entities(lore, words):
    return [hit.title for hit in lore.search(words, kind="entity").results]
