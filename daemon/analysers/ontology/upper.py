"""The built-in upper ontology. It has UKB's upper class names, so its lower ones extend this."""

from loregraph.daemon.analysers.ontology.model import OntologyClass, Property
from loregraph.events.types.registers import UPPER_ONTOLOGY

_PLACED = {"path": Property(description="The file or folder where it is.")}
_DATED = {
    "commit": Property(description="The commit that brought it.", pattern="^[0-9a-f]{7,64}$"),
    "date": Property(type="date", description="The day of its newest evidence."),
}
_SYMBOL = {**_PLACED, "symbol": Property(description="Its name in the code.")}

UPPER = {
    name: OntologyClass(name, UPPER_ONTOLOGY, description, parent, properties)
    for name, parent, properties, description in (
        ("Project", None, {}, "A repository as a whole."),
        ("Component", None, _PLACED, "Code that belongs together and has one job."),
        ("Service", "Component", _PLACED, "A component that is started and keeps running."),
        ("File", None, _PLACED, "One tracked file."),
        ("Config", None, _PLACED, "Settings, and where they are kept."),
        ("Abstraction", None, _SYMBOL, "A type or function that other code is built on."),
        ("Contract", None, _SYMBOL, "An interface or rule that others rely on."),
        ("Pattern", None, {}, "A way of doing something that recurs."),
        ("Feature", None, {}, "Something that users can do."),
        ("Process", None, {}, "A program while it runs."),
        ("Container", None, {}, "An image or sandbox that a process runs in."),
        ("Port", None, {}, "A network address that a process listens on."),
        ("RuntimeDiagnostics", None, {}, "Logs, metrics and traces."),
        ("StaticDiagnostics", None, {}, "Linters, type checkers and other checks of source."),
        ("Fault", None, _DATED, "Something that went wrong."),
        ("Solution", "Fault", _DATED, "A fault, with what put it right."),
        ("Limitation", None, {}, "What the system is known not to do."),
        ("Decision", None, _DATED, "A choice, and its reason."),
        ("Revision", None, _DATED, "A change worth remembering."),
        ("ArchitecturalChange", "Revision", _DATED, "A change in how the code is divided."),
        ("Evolution", "Revision", _PLACED, "How one part changed over many commits."),
        ("Insight", None, {}, "Knowledge that no other class fits."),
    )
}
