from loregraph.daemon.services.embedding.cache import CACHE_NAME, VectorCache


def test_the_cache_keeps_every_byte(tmp_path):
    vectors = {-5: bytes(range(256)), 2**62: bytes(256), 0: b"\xff\0" * 128}
    cache = VectorCache(tmp_path / CACHE_NAME)
    cache.put(vectors)
    assert cache.get([*vectors, 9]) == vectors


def test_vectors_that_nothing_needs_go_once_they_take_much_room(tmp_path):
    cache, needed = VectorCache(path := tmp_path / "vectors.db"), range(100)
    for count, kept in ((3000, 3000), (9000, 100)):
        cache.put(dict.fromkeys(range(count), bytes(384)))
        cache.trim(len(needed) * 384, lambda: needed)
        assert cache.get(range(count)).keys() == set(range(kept))
    assert path.stat().st_size < 100_000
