"""Writes of knowledge, each noted in the world's promises."""

import json

from loregraph.clients import LoregraphError
from loregraph.clients.client.connection import DaemonGone
from simulation.promises import TYPE

_NO_ROOM = ("io", "storage")


def add(world, machine):
    _add(world, machine, _in_its_care(world, machine))


def add_private(world, machine):
    _add(world, machine, f"Diary of {machine.name}", private=True)


def add_to_common(world, machine):
    """All clones write to this entity at once."""
    text = f"We agreed on {world.new_word()}"
    values = {("Common", text): True, ("Common", TYPE): "Note"}
    _attempt(
        world, machine, values, lambda: machine.lore.add("Common", type="Note", observation=text)
    )


def forget(world, machine):
    name = _in_its_care(world, machine)
    is_whole = world.random.random() < 0.3
    if not (known := world.promises.surely_observed(machine.name, name)):
        _add(world, machine, name)
    elif is_whole:
        values = {(name, key): None for key in world.promises.entities[name]}
        _attempt(world, machine, values, lambda: machine.lore.forget(name))
    else:
        values = {(name, known[0]): None}
        _attempt(world, machine, values, lambda: machine.lore.forget(name, observation=known[0]))


def import_(world, machine):
    name, text = f"Imported {world.new_word()}", f"UKB knew {world.new_word()}"
    entity = {"name": name, "entityType": "Pattern", "observations": [text]}
    file = world.folder / "ukb.json"
    file.write_text(json.dumps({"entities": [entity], "relations": []}))
    values = {(name, text): True, (name, TYPE): "Pattern"}
    _attempt(world, machine, values, lambda: machine.lore.import_(file))


WRITES = (add, add, add, add_private, add_private, add_to_common, forget, forget, import_)


def _in_its_care(world, machine):
    """Entities change hands at each sync, so a write must beat those made by another clock."""
    turn = (world.machines.index(machine) + world.syncs) % len(world.machines)
    return f"Decision {turn}{world.random.choice('ab')}"


def _add(world, machine, name, *, private=False):
    kind, text = f"Kind{world.new_word()}", f"We chose {world.new_word()}"
    _attempt(
        world,
        machine,
        {(name, text): True, (name, TYPE): kind},
        lambda: machine.lore.add(name, type=kind, observation=text, private=private),
        private=private,
    )


def _attempt(world, machine, values, send, *, private=False):
    try:
        try:
            send()
        except DaemonGone:
            send()  # Long work was killed, and the message says to run it again.
        acknowledged = True
    except LoregraphError as error:
        if not (world.is_short_of_room and error.code in _NO_ROOM):
            raise
        acknowledged = False
        world.note(machine, f"  refused: {error}")
    world.note(machine, f"  {values}")
    world.counts["writes acknowledged" if acknowledged else "writes refused"] += 1
    world.promises.note(machine.name, values, acknowledged=acknowledged, private=private)
