"""Text comes back as Python's own codecs wrote it, however short or odd it is."""

import random

import pytest

from truedigits.decoding import decode

ASCII = ["abcXYZ_", "0123456789.", ",;\t\n", '"{}[]:', "\x1b\x07\x7f"]
WESTERN = ["éèüÄßøñ", "±×†‡§°µ€™–"]
OTHERS = ["−→≥✓★", "Базамодель", "模型基线", "😀🚀", "مرحبا", "한국어", "ไทย", "\u0308\u200b"]
STARTS = ["system,seed,m\n", '{"system": "', "- system: ", "\\begin{tabular}{lr}\n"]


def texts(alphabets, seed, n=300):
    rng = random.Random(seed)
    for _ in range(n):
        some = rng.sample(alphabets, rng.randint(1, 3))
        size = rng.choice([1, 2, 3, 4, 7, 20, 200])
        yield "".join(rng.choice(rng.choice(some)) for _ in range(size))


def test_utf8_is_never_taken_for_anything_else():
    for text in ("", "# coding: cp1252\né", *texts(ASCII + WESTERN + OTHERS, 1, 2000)):
        assert decode(text.encode()) == (text, "utf_8")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_text_with_a_bom_is_written_back_with_one(encoding):
    for text in texts(ASCII + WESTERN + OTHERS, encoding):
        found = decode(f"\ufeff{text}".encode(encoding))
        assert (found.text.removeprefix("\ufeff"), found.is_unicode) == (text, True)
        # Python writes UTF-16 and UTF-32 in the machine's byte order.
        orders = {encoding.replace("-le", "-be"), encoding.replace("-be", "-le")}
        assert found.text.encode(found.encoding) in {f"\ufeff{text}".encode(o) for o in orders}


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("start", STARTS)
def test_wide_text_needs_no_bom(encoding, start):
    for text in texts(ASCII[:4] + WESTERN + OTHERS, encoding, 100):
        assert decode((start + text).encode(encoding)).text == start + text


def test_windows_1252_is_known_not_to_be_unicode():
    for text in texts(ASCII + WESTERN, 2, 1000):
        found = decode(f"é,{text}".encode("cp1252"))
        assert (found.text, found.is_unicode) == (f"é,{text}", False)


def test_a_byte_that_windows_1252_lacks_is_kept():
    found = decode(b"a,\x81\xe9")
    assert (found.text.encode(found.encoding), found.is_unicode) == (b"a,\x81\xe9", False)


def test_a_given_encoding_is_not_second_guessed():
    assert decode("База".encode("cp1251"), "cp1251").text == "База"
    with pytest.raises(UnicodeError):
        decode("База".encode("cp1251"), "utf-8")


def test_wide_text_that_is_cut_short_is_not_taken_for_unicode():
    assert not decode("system".encode("utf-16")[:-1]).is_unicode
