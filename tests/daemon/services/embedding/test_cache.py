from loregraph.daemon.services.embedding.cache import CACHE_NAME, VectorCache


def test_the_cache_keeps_every_byte(tmp_path):
    vectors = {-5: bytes(range(256)), 2**62: bytes(256), 0: b"\xff\0" * 128}
    cache = VectorCache(tmp_path / CACHE_NAME)
    cache.put(vectors)
    assert cache.get([*vectors, 9]) == vectors
