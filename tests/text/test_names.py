import unicodedata

from pipeline.text.names import name_key, tidy


def test_a_long_text_is_composed_like_a_short_one():
    assert tidy("Zoe\N{COMBINING DIAERESIS} " * 500) == " ".join(["Zoë"] * 500)


def test_an_endless_run_of_accents_is_sorted_in_parts(monkeypatch):
    lengths, normalize = [], unicodedata.normalize
    monkeypatch.setattr(unicodedata, "normalize", lambda form, text: lengths.append(len(text)) or normalize(form, text))
    name_key("a" + "\N{COMBINING ACUTE ACCENT}\N{COMBINING GRAVE ACCENT BELOW}" * 2000)
    assert max(lengths) <= 256
