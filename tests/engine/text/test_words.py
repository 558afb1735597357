from vaultwire.engine.text.words import normalize_text


def test_many_characters_are_normalized_together_as_each_is_alone():
    chars = [chr(code) for code in (*range(0x2100, 0x2190), *range(0xFE70, 0xFF5F))]
    assert normalize_text(" ".join(chars)) == " ".join(map(normalize_text, chars)) != " ".join(chars)
