import json
import shutil

import pytest

from loregraph.daemon.analysers.ontology.classifying import Classifier
from loregraph.daemon.analysers.ontology.model import Property
from loregraph.daemon.workflows.ontologies import load_ontologies
from loregraph.events.support.paths import find_project
from support.benches import finding

CLASSES = {
    "PaymentGateway": {
        "description": "Takes card payments for an order",
        "extends": "Service",
        "properties": {"mode": {"enum": ["live", "sandbox"]}, "name": {"required": True}},
    },
    "TaxTable": {"properties": {"rate": {"type": "number", "required": True}}},
    "Order": {"description": "What a customer has bought"},
}


def write(repo, name, classes, encoding="utf-8"):
    text = json.dumps({"meta": {"name": name}, "classes": classes})
    repo.write(f".data/ontologies/{name}.json", text.encode(encoding))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"extends": "Nothing"}, "extends Nothing, which no ontology defines"),
        ({"extends": "Bad"}, "a cycle, Bad → Bad"),
        ({"properties": {"a": {"type": "colour"}}}, "properties.a.type: it must be one of"),
        ({"properties": {"a": {"pattern": "("}}}, "properties.a.pattern: it cannot be used"),
        ([], "it must be a JSON object"),
    ],
)
def test_a_bad_class_is_named_and_the_rest_are_used(repo, body, cause):
    write(repo, "shop", {**CLASSES, "Bad": body})
    loaded = load_ontologies(find_project(repo))
    (problem,) = loaded.problems
    assert problem.startswith(".data/ontologies/shop.json: the class Bad") and cause in problem
    assert "Bad" not in loaded.classes and "Order" in loaded.classes


def test_values_are_validated_without_backtracking():
    assert "does not match" in Property(pattern="^(a+)+$").fault("a" * 5000 + "!")
    assert Property(pattern="^(a+)+$").fault("aaa") is None
    assert Property(type="number").fault(True) == "is not of the type number"
    assert Property(enum=["a"]).fault("b") == "is none of a"


@pytest.mark.parametrize("pattern", ["coding*.json", "*.json"])
def test_ukbs_ontologies_load_with_or_without_its_upper_one(repo, shared, pattern):
    (folder := repo.root / ".data/ontologies").mkdir(parents=True)
    for path in (shared / "data/ukb/ontologies").glob(pattern):
        shutil.copy(path, folder)
    loaded = load_ontologies(find_project(repo))
    field, _ = Classifier(loaded).classify(finding(1, "Compact the graph database at night"))
    assert loaded.problems == ()
    assert (field["class"], field["ontology"]) == ("GraphDatabase", "coding-ontology")
