from loregraph.daemon.analysers.findings.topics import web_topic
from support.benches import finding


def test_only_topic_words_are_sent():
    name = (
        "Ruby moved Nightjar sessions to Redis in src/cache.py, `token` and retry_queue (a1b2c3d)"
    )
    assert web_topic(finding(1, name), {"ruby"}) == "session redis"
    assert web_topic(finding(1, "Launch Nightjar on Redis"), ()) is None
