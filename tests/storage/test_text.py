import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from lectrack.storage.text import sort_key, words


@given(st.text())
def test_words_hold_no_wildcard_whatever_the_unicode_form(text):
    assert words(text) == words(unicodedata.normalize("NFD", text))
    assert not set("".join(words(text))) & set("%_\\ ")


@given(st.integers(0, 10**9), st.integers(0, 10**9))
def test_numbers_sort_by_value(a, b):
    assert (sort_key(f"Hall {a}") < sort_key(f"hall {b:03}")) == (a < b)
