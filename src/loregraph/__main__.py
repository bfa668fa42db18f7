"""The `loregraph` program."""

import gc


def run() -> None:
    # Imports leave little garbage, and looking for it is a twentieth of the start-up.
    gc.disable()
    from loregraph.clients.cli.main import entry

    gc.freeze()
    gc.enable()
    entry()


if __name__ == "__main__":
    run()
