from loregraph.daemon.analysers.code.manifests import read_manifest


def test_a_key_that_would_take_gigabytes_to_parse_is_not_read():
    named = '[package]\nname = "shop"\n'
    assert not read_manifest(named, "cargo.toml").partly_parsed
    assert read_manifest(named + "a" + ".a" * 200 + " = 1", "cargo.toml").partly_parsed


def test_comments_and_last_commas_are_allowed_and_a_blank_file_is_not():
    [name] = read_manifest('{ // c\n "name": "a//b", /* d */ }', "package.json").bindings
    assert name.chain == "a//b"
    assert read_manifest("\n", "package.json").partly_parsed
