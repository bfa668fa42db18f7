"""The ordinary ways to name a definition in Kotlin and in Swift."""

from functools import cache

import pytest

from loregraph.daemon.analysers.code.extract import extract
from loregraph.daemon.analysers.code.languages import language_of
from loregraph.projections.code.linking.linker import Linker

JVM = {
    "lib/Loans.kt": """package org.lib
fun lend(days: Int) = Loan(days)
fun lend(days: Int, note: String, then: () -> Unit) {}
fun String.toIsbn(): Loan = Loan(1)
fun Loan.renew() {}
class Loan(val days: Int) {
    fun close() {}
    companion object {
        fun parse(text: String): Loan = Loan(1)
    }
}
object Desk { fun ring() {} }
infix fun Loan.after(other: Loan) = this
""",
    "old/Loans.kt": "package org.old\nfun lend(days: Int) {}\nfun String.toIsbn() {}\n",
    "app/Near.kt": "package org.app\nfun near() {}\nprivate fun hidden() {}\n",
    "lib/Shelf.java": "package org.lib;\npublic class Shelf { public void dust() {} }\n",
}
APPLE = {
    "Package.swift": "",
    "Sources/App/Near.swift": "func near() {}\nprivate func hidden() {}\nfunc both() {}\n",
    "Sources/Lib/Loan.swift": """public struct Loan: Timed {
    func close() {}
    static func parse() -> Loan { Loan() }
    var next: Loan { self }
}
protocol Timed {}
func lend(days: Int) -> Loan { Loan() }
func both() {}
""",
    "Sources/Lib/More.swift": """extension Loan { func renew() {}
    func close(at: Int) {} }
extension Timed { func tick() {} }
extension String { func toIsbn() {} }
""",
    "Sources/Old/Loan.swift": "func lend(days: Int) {}\n",
}
XCODE = {
    "ios/Shop/Models/Cart.swift": "func total() {}\n",
    "ios/ShopTests/Help.swift": "func fake() {}\n",
    "mac/Shop/Cart.swift": "func total() {}\n",
}


@cache
def facts_of(path, text):
    facts = extract(text, language_of(path))
    assert not facts.partly_parsed
    return facts


def called(project, path, text):
    linker = Linker()
    linker.update({at: facts_of(at, code) for at, code in {**project, path: text}.items()})
    edges = [edge for edge in linker.edges_from(path) if edge.kind == "calls"]
    assert all(edge.confidence == "resolved" for edge in edges)
    assert not any(
        edge.target_path.lower().startswith(("old", "sources/old", "mac")) for edge in edges
    )
    return " ".join(sorted(edge.target for edge in edges))


@pytest.mark.parametrize(
    ("imported", "body", "expected"),
    [
        ("lend", "lend(1).close()", "Loan.close lend"),
        ("lend as borrow", "borrow(1)", "lend"),
        ("*", 'lend(1, "") { }', "lend#2"),
        ("Desk", "org.lib.lend(1); Desk.ring()", "Desk.ring lend"),
        ("Desk.ring", "ring()", "Desk.ring"),
        ("Desk", "near(); hidden(); lend(1)", "near"),
        ("Loan", 'Loan.parse("")?.close()', "Loan.close Loan.parse"),
        ("Loan.Companion.parse", 'parse("")', "Loan.parse"),
        ("*", "val a: Loan? = null; a!!.renew(); a after a", "Loan.after Loan.renew"),
        ("toIsbn", '"1".toIsbn().close()', "Loan.close String.toIsbn"),
        ("Desk", '"1".toIsbn()', ""),
        ("*", "val a by lazy { Shelf() }; a.dust()", "Shelf Shelf.dust"),
        ("*", "val all: List<Loan> = f(); for (a in all) a.close()", "Loan.close"),
    ],
)
def test_kotlin(imported, body, expected):
    text = f"package org.app\nimport org.lib.{imported}\nfun go() {{\n  {body}\n}}\n"
    assert called(JVM, "app/Go.kt", text) == expected


def test_java_calls_kotlin():
    text = """package org.app; import org.lib.*;
    class Go { void go() { LoansKt.lend(1); Desk.INSTANCE.ring(); Loan.Companion.parse(""); } }"""
    assert called(JVM, "app/Go.java", text) == "Desk.ring Loan.parse lend"


@pytest.mark.parametrize(
    ("module", "body", "expected"),
    [
        ("Foundation", "near(); hidden(); lend(days: 1)", "near"),
        ("Lib", "lend(days: 1).close()", "Loan.close lend"),
        ("Lib", "let n = 1 + Lib.lend(days: 1).size", "lend"),
        ("Lib", "let a = Loan(); a.renew(); a.next.tick()", "Loan Loan.renew Timed.tick"),
        ("Lib", "if let a = try? Loan.parse() { a.close(at: 1) }", "Loan.close Loan.parse"),
        ("Lib", "let all: [Loan] = f(); all[0].close()", "Loan.close"),
        ("Lib", '"1".toIsbn()', "String.toIsbn"),
        ("Foundation", '"1".toIsbn()', ""),
        ("Lib", "both()", "both"),
    ],
)
def test_swift(module, body, expected):
    text = f"import {module}\nfunc go() {{\n  {body}\n}}\n"
    assert called(APPLE, "Sources/App/Views/Go.swift", text) == expected


def test_swift_with_no_package_takes_the_nearest_and_no_tests():
    assert called(XCODE, "ios/Shop/Views/Go.swift", "func go() { total(); fake() }") == "total"
    text = "@testable import Shop\nfunc go() { total(); fake() }"
    assert called(XCODE, "ios/ShopTests/Go.swift", text) == "fake total"
