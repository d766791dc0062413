import unicodedata

from pipeline.text.names import as_path, name_key, tidy


def test_a_long_text_is_composed_like_a_short_one():
    assert tidy("Zoe\N{COMBINING DIAERESIS} " * 500) == " ".join(["Zoë"] * 500)


def test_an_endless_run_of_accents_is_sorted_in_parts(monkeypatch):
    lengths, normalize = [], unicodedata.normalize
    monkeypatch.setattr(unicodedata, "normalize", lambda form, text: lengths.append(len(text)) or normalize(form, text))
    name_key("a" + "\N{COMBINING ACUTE ACCENT}\N{COMBINING GRAVE ACCENT BELOW}" * 2000)
    assert max(lengths) <= 256


def test_a_windows_folder_is_not_taken_for_an_escaped_byte(monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    assert str(as_path(r"Q:\xdcam\a.mp4")) == r"Q:\xdcam\a.mp4"
