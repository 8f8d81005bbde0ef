from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conversations.panel.formatting import whatsapp_html, without_marks


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("*sí* _no_ ~tal vez~", "<strong>sí</strong> <em>no</em> <s>tal vez</s>"),
        ("¡*_ambos_*!", "¡<strong><em>ambos</em></strong>!"),
        ("```*a*\nb``` `c`", "<code>*a*\nb</code> <code>c</code>"),
        ("2*3*4, mi_archivo_final, * suelto *", "2*3*4, mi_archivo_final, * suelto *"),
        ("*dos\nlíneas*", "*dos\nlíneas*"),
        ("javascript:alert(1)", "javascript:alert(1)"),
    ],
)
def test_marks(text, expected):
    assert whatsapp_html(text) == expected


def test_a_link_keeps_its_own_signs_and_not_the_sentences():
    assert 'href="https://a.ec/_x_/y?a=1&amp;b=2"' in whatsapp_html("(Mira https://a.ec/_x_/y?a=1&b=2).")


class Reader(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.text, self.tags, self.attributes = "", set(), set()
        self.feed(markup)
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


PIECES = [*"*_~`<>\"'& \nañ", "```", "https://", "<script>", "&amp;", " onclick="]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_stays_text_and_loses_only_its_marks(text):
    read = Reader(whatsapp_html(text))
    assert read.tags <= {"strong", "em", "s", "code", "a"}
    assert read.attributes <= {"href", "target", "rel"}
    assert read.text == without_marks(text)
