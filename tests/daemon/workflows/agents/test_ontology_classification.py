import json

from support.benches import bench_of, finding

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


def test_a_lower_class_needs_evidence_and_a_broken_file_stops_nothing(repo):
    write(repo, "shop", CLASSES, "utf-16")
    repo.commit("Start")
    repo.write(".data/ontologies/broken.json", '{"classes": ')
    found = [
        finding(1, "Run the payment gateway in its sandbox", about=("pay.py",)),
        finding(2, "Sort imports in order"),
        finding(3, "Split the tax table"),
    ]
    with bench_of(repo) as bench:
        gateway, *others = (
            f.fields["ontology"] for f in bench.run(found, "ontology_classification")
        )
        output = bench.outputs["ontology_classification"]
    assert (gateway["class"], gateway["ontology"]) == ("PaymentGateway", "shop")
    assert gateway["properties"] == {"path": "pay.py", "mode": "sandbox", "name": found[0].name}
    assert [other["class"] for other in others] == ["Decision", "Decision"]
    assert others[0]["properties"] == {"commit": f"{2:040x}", "date": "1970-01-03"}
    assert "TaxTable: `rate` is required" in output.summary
    (escalation,) = output.escalations
    assert escalation.startswith(".data/ontologies/broken.json is not used: it is not JSON")


def test_an_uncommitted_class_reaches_only_private_findings(repo):
    write(repo, "shop", {"TaxTable": {}})
    repo.commit("Start")
    write(repo, "shop", {"TaxTable": {}, "PaymentGateway": {}})
    write(repo, "plans", {"PriceRise": {}})
    names = ["Split the tax table", "Run the payment gateway", "Hide the price rise"]
    with bench_of(repo) as bench:

        def classes(**how):
            found = [finding(number, name, **how) for number, name in enumerate(names)]
            return [
                f.fields["ontology"]["class"] for f in bench.run(found, "ontology_classification")
            ]

        assert classes() == ["TaxTable", "Decision", "Decision"]
        assert classes(private=True) == ["TaxTable", "PaymentGateway", "PriceRise"]
