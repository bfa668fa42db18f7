import json

from loregraph.events.types.values import Evidence
from support import chats, troubles
from support.llm import LlmServer

WORKFLOW = """version: 1
steps:
  - agent: semantic_analysis
  - agent: quality_assurance
    needs: [semantic_analysis]
  - agent: persistence
    needs: [quality_assurance]
"""
CORE = '''def audited(function):
    """Writes each call to the audit trail."""
    return function


def register_gateway(name):
    """Registers a payment gateway for the checkout page."""


def fee(amount):
    return amount
'''
GATEWAY = """from shop.core import audited, fee, register_gateway


@audited
def charge_{0}(amount, price=fee):
    return fee(amount)


def setup(app):
    register_gateway("{0}")
"""
DECORATOR = "@audited decorator convention"
REGISTRY = "Registration through register_gateway"
HOOK = "Per-module setup function convention"
COUPLING = "api/schema.py changes with client/types.py"
FAILURE = f"Recurring failure: {troubles.ERROR}"
TRUE = "Each call of a charge function lands in the audit trail, through `audited`."


def build_shop(repo):
    files = {f"shop/{name}.py": GATEWAY.format(name) for name in ("ab", "cd", "ef", "gh", "ij")}
    files |= {"shop/core.py": CORE, "shop/__init__.py": "", ".data/workflows/own.yaml": WORKFLOW}
    repo.commit("start", files)
    for n in range(7):
        together = ("api/schema.py", "client/types.py", "tests/test_schema.py")
        repo.commit("more", dict.fromkeys(together, f"VERSION = {n}\n"))
    for n in range(2):
        repo.commit("more", {"api/schema.py": f"PAGE = {n}\n"})


def meet_failure_thrice(repo):
    for day in (1, 2, 3):
        text = troubles.timed(troubles.REPORT, troubles.attempt(), "That works, thanks.", day=day)
        session = f"{day}{chats.SESSION[1:]}"
        repo.write(f".specstory/history/{day}.md", text.replace(chats.SESSION, session))


def analysed(lore, **options):
    return lore.update(workflow="own", **options).run


def reviewing(claims, patterns=lambda _: []):
    """A model that rejects and belittles all."""

    def answer(request):
        findings = request.material["findings"]
        verdicts = [
            {
                "finding": shown["finding"],
                "keep": False,
                "significance": 1,
                "claims": claims(request, shown),
            }
            for shown in findings
        ]
        firsts = {shown["name"]: shown["evidence"][0]["number"] for shown in findings}
        return {"verdicts": verdicts, "patterns": patterns(firsts)}

    return answer


def test_patterns_are_found_without_an_llm_and_retired_when_they_end(repo, lore):
    build_shop(repo)
    meet_failure_thrice(repo)
    assert sorted(analysed(lore).created) == sorted([DECORATOR, REGISTRY, HOOK, COUPLING, FAILURE])
    decorator, coupling, failure = (lore.show(n).entity for n in (DECORATOR, COUPLING, FAILURE))
    assert "`charge_ab`" in decorator.observations[0]
    assert Evidence(path="shop/ab.py", lines=(4, 4)) in decorator.evidence
    assert decorator.significance > coupling.significance
    assert (failure.private, coupling.private) == (True, False)
    repo.commit("drop", {"shop/ab.py": None, "shop/cd.py": None})
    lore.update()
    hits = lore.search("convention", kind="entity").results
    assert not {DECORATOR, HOOK} & {hit.title for hit in hits}


def test_only_founded_claims_are_kept_and_no_teammate_pays_again(team, personal_settings):
    def claims(request, shown):
        own = [shown["evidence"][0]["number"]]
        if "faults" not in request.material:
            return [{"text": TRUE, "evidence": [99]}]
        if shown["name"] != DECORATOR:
            return []
        return [
            {"text": TRUE, "evidence": own},
            {"text": "Each call goes to the audit trail through `kafka_sink`.", "evidence": own},
            {"text": "Penguins migrate across frozen Antarctic shelves.", "evidence": own},
        ]

    def patterns(firsts):
        text = "A payment gateway registers for checkout, and each call is in the audit trail."
        cited = [firsts[DECORATOR], firsts[REGISTRY]]
        return [
            {"name": "Audited payment gateways", "text": text, "evidence": cited},
            {"name": "Audit trail of gateways", "text": text, "evidence": [firsts[HOOK], 99]},
        ]

    with LlmServer(reviewing(claims, patterns)) as server:
        personal_settings.write_text(server.settings())
        ann = team.clone()
        build_shop(ann)
        ann.push()
        meet_failure_thrice(ann)
        top_three = {"semantic_analysis": {"max_readings": 3}}
        assert analysed(ann.lore, dry_run=True, parameters=top_three).llm_calls == 1
        assert not server.requests
        run = analysed(ann.lore, parameters=top_three)
        assert (run.state, run.llm_calls) == ("completed", 2)
        assert "does not exist" in server.requests[1].material["faults"][0]
        assert "currency_code" not in json.dumps([request.body for request in server.requests])
        # It may not reject what is well founded, nor take more than 2 from its significance.
        entity = ann.lore.show(DECORATOR).entity
        assert TRUE in entity.observations and entity.significance >= 4
        assert not any("kafka" in text or "Penguins" in text for text in entity.observations)
        assert "Audited payment gateways" in run.created
        assert "Audit trail of gateways" not in run.created
        assert ann.lore.replay().digests == ann.lore.status().digests
        ann.git("add", ".data")
        ann.git("commit", "-m", "share")
        ann.git("push", "origin", "HEAD")
        bob = team.clone()
        server.answers = [reviewing(lambda *_: [])]
        analysed(bob.lore, full=True)
        (request,) = server.requests[2:]
        assert [shown["name"] for shown in request.material["findings"]] == [COUPLING]
        assert TRUE in bob.said(DECORATOR)
        # Its confidence is low enough for the model to have its way.
        assert not bob.knows(COUPLING) and ann.knows(COUPLING)
    assert b"loopback-key" not in b"".join(
        p.read_bytes() for p in ann.store.glob("*.*") if p.is_file()
    )


def test_private_findings_have_prompts_of_their_own_once_allowed(repo, lore, personal_settings):
    with LlmServer(reviewing(lambda *_: [])) as server:
        personal_settings.write_text(server.settings(allow_private=True))
        build_shop(repo)
        meet_failure_thrice(repo)
        analysed(lore)
    private, shared = sorted((request.material["findings"] for request in server.requests), key=len)
    assert ([shown["name"] for shown in private], len(shared)) == ([FAILURE], 4)
    assert "export_rows" in private[0]["evidence"][0]["text"]
