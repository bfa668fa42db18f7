"""Where the imports of Java and Kotlin lead. The two name each other's definitions."""

from collections.abc import Iterable, Sequence

from loregraph.events.types.code_facts import MANY, MODULE, FileFacts
from loregraph.projections.code.linking.base_resolver import Resolver, Value, nearest


class Namespaced(Resolver):
    """A file declares its namespace, and imports name namespaces, not files."""

    def module(self, path: str, spelling: str) -> Value | None:
        return Value("package", self.family, "")

    def package(self, path: str, facts: FileFacts) -> str:
        return facts.package

    def packages_in_sight(self, package: str) -> Iterable[str]:
        return package, ""


class Java(Namespaced):
    family = "java"
    selves = ("Companion", "INSTANCE")

    def implied(self, package: str, name: str) -> Value | None:
        """The top level of `Fare.kt` is the class `FareKt`."""
        if not name.endswith("Kt"):
            return None
        stems = (name[:-2], name[0].lower() + name[1:-2])
        files = (file for stem in stems for file in self.index.files_named(f"{stem}.kt"))
        return self.first_file(f for f in files if self.index.file(f).package == package)


class Kotlin(Java):
    open_types = has_extensions = True

    def choose(self, path: str, name: str, candidates: Sequence[str]) -> str | None:
        public = [other for other in candidates if not self.is_private(other, "", name)]
        # Of the platforms' versions of one declaration, the others see the common one.
        common = [other for other in public if "/commonMain/" in f"/{other}"]
        return nearest(path, public) or nearest(path, common)

    def unbound(self, path: str, name: str) -> Value | None:
        return Value("unknown") if name == "it" else None

    def sees_extension(self, path: str, other: str, name: str) -> bool:
        package = self.index.file(other).package or ""
        spelt = " ".join([MODULE, *package.split(".")])
        return (
            package == self.index.file(path).package
            or spelt in self.index.entry(path, "", MANY).chains
            or f"{spelt} {name}" in self.index.entry(path, "", name).chains
        )
