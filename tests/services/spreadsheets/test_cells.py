import csv
import io
from datetime import datetime, time, timedelta
from decimal import Decimal

import pytest
from babel import Locale
from hypothesis import given
from hypothesis import strategies as st

from conversations.services.spreadsheets.cell_formats import UNREADABLE, CellFormats
from conversations.services.spreadsheets.writing import as_csv

MOMENT = datetime.fromisoformat("2027-01-05 14:07:09")
ACCOUNTING = '_-"$"* #,##0.00_-;\\-"$"* #,##0.00_-;_-"$"* "-"??_-;_-@_-'


@pytest.mark.parametrize(
    ("locale", "value", "code", "text"),
    [
        ("es_MX", 0.1 + 0.2, "General", "0.3"),
        ("es_CO", -12.5, "General", "-12,5"),
        ("es_MX", 593990000109.0, "General", "593990000109"),
        ("es_MX", 2.675, "0.00", "2.68"),
        ("es_MX", 0.5, "#.0#", ".5"),
        ("es_CO", 12, "0.##", "12"),
        ("es_MX", True, "General", "VERDADERO"),
        ("pt_BR", False, "General", "FALSO"),
        ("es_MX", 0.155, "0%", "16%"),
        ("es_CO", 1500000, '"$"\\ #,##0', "$ 1.500.000"),
        ("es_MX", 1500000, '0.0,,"M"', "1.5M"),
        ("pt_BR", 1234.5, "[$R$-416]\\ #,##0.00", "R$ 1.234,50"),
        ("pt_BR", 10, '"$"#,##0.00_);("$"#,##0.00)', "R$10,00"),
        ("es_PE", 80, '"S/."\\ #,##0.00', "S/. 80.00"),
        ("es_MX", -3, "0.00;[Red](0.00)", "(3.00)"),
        ("es_MX", 1234.5, ACCOUNTING, "$ 1,234.50"),
        ("es_MX", 0, ACCOUNTING, "$ -"),
        ("es_MX", 990000108, "000\\-000\\-0000", "099-000-0108"),
        ("pt_BR", 1234567890, '000"."000"."000\\-00', "012.345.678-90"),
        ("es_MX", 7, "@", "7"),
        ("es_MX", 0.5, "# ?/?", UNREADABLE),
        ("es_EC", MOMENT, "m/d/yy h:mm", "05/01/2027 14:07"),
        ("es_EC", MOMENT, "yyyy\\-mm\\-dd hh:mm:ss", "2027-01-05 14:07:09"),
        ("es_EC", MOMENT, "d-mmm-yy", "5-ene-27"),
        ("pt_BR", MOMENT, '[$-C0A]dddd\\ d\\ "de"\\ mmmm;@', "martes 5 de enero"),
        ("es_EC", MOMENT, "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "martes, 5 de enero de 2027"),
        ("es_EC", time(14, 29, 59, 999_000), "h:mm AM/PM", "2:30 p. m."),
        ("en_US", time(0, 5), "hh:mm AM/PM", "12:05 AM"),
        ("es_EC", timedelta(hours=36, minutes=5), "[h]:mm", "36:05"),
    ],
)
def test_a_cell_shows_by_its_format(locale, value, code, text):
    assert " ".join(CellFormats(Locale.parse(locale)).show(value, code).split()) == text


@given(st.integers(-(10**13), 10**13))
def test_an_amount_keeps_its_value(cents):
    text = CellFormats(Locale("en", "US")).show(cents / 100, "#,##0.00")
    assert text == f"{Decimal(cents) / 100:,.2f}"


def test_an_export_follows_the_excel_of_its_country():
    rows = [["Muñoz", 1.5, -2, None, "+593990000001", "0990000001"]]
    assert b"".join(as_csv(rows, "EC")) == "\ufeffMuñoz;\"1,5\";-2;;'+593990000001;'0990000001\r\n".encode()
    assert b"".join(as_csv(rows, "MX")).startswith("\ufeffMuñoz,1.5,".encode())


@pytest.mark.parametrize("country", ["EC", "MX"])
def test_an_export_quotes_every_separator(country):
    for cell in ("a,b", "a;b", "a\tb"):
        assert b"".join(as_csv([[cell]], country)).decode("utf-8-sig") == f'"{cell}"\r\n'


def test_a_ruined_phone_is_exported_as_text():
    assert b"".join(as_csv([["5.9399E+11"]], "MX")).decode("utf-8-sig") == "'5.9399E+11\r\n"


@given(st.lists(st.text('=+-@a1 ,;"\t\r\n', max_size=6), max_size=4), st.sampled_from(["EC", "MX"]))
def test_no_exported_cell_is_a_formula_under_either_separator(cells, country):
    text = b"".join(as_csv([cells], country)).decode("utf-8-sig")
    for separator in ",;":
        for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator):
            assert not any(cell.startswith(("=", "+", "-", "@")) for cell in row)
