from loregraph.daemon.analysers.code.manifests import read_manifest


def test_a_key_that_would_take_gigabytes_to_parse_is_not_read():
    named = '[package]\nname = "shop"\n'
    assert not read_manifest(named, "cargo.toml").partly_parsed
    assert read_manifest(named + "a" + ".a" * 200 + " = 1", "cargo.toml").partly_parsed
