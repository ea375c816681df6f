import random

from pipelines.feed import keys


def test_a_key_set_equals_a_plain_set(tmp_path, monkeypatch):
    monkeypatch.setattr(keys, "_IN_MEMORY", 20)
    monkeypatch.setattr(keys, "_LARGEST_RUN", 300)
    chance, found, seen = random.Random(0), keys.KeySet(str(tmp_path)), set()
    for _ in range(100):
        # Many keys share their first half, which alone is sorted on.
        batch = [
            f"{chance.randrange(40):016x}{chance.randrange(40):016x}" for _ in range(chance.randrange(30))
        ]
        expected = [key not in seen and not seen.add(key) for key in batch]
        assert found.admit(batch).tolist() == expected
    assert not list(tmp_path.iterdir())
