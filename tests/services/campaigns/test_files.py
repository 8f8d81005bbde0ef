import io
import zipfile
from datetime import date, time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations.models import Campaign, CampaignRow
from conversations.services.campaigns import downloads, drafts
from conversations.services.campaigns.phone_cells import read_phone
from conversations.services.common.actors import Actor
from conversations.services.common.refusals import Refusal
from conversations.services.spreadsheets import sheets
from conversations.services.spreadsheets.writing import as_csv
from tests.support.campaigns import (
    draft,
    feed,
    old_workbook,
    people,
    recipients,
    refusal_of,
    rejected,
    shown,
    workbook,
)

CLEAN = "nombre,teléfono\nBegoña Muñoz,0990000108\nJoão,0990000109\n"
BOTH = [("+593990000108", "Begoña Muñoz"), ("+593990000109", "João")]


def test_every_way_of_saving_a_list_gives_the_same_recipients(shop):
    numbers = [["Nombre", "Teléfono"], ["Begoña Muñoz", 990000108], ["João", (593990000109.0, "0.00E+00")]]
    files = {
        "clean": CLEAN,
        "excel on windows": CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        "marked": CLEAN.encode("utf-8-sig"),
        "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
        "unmarked little-endian": CLEAN.encode("utf-16-le"),
        "unmarked big-endian": CLEAN.encode("utf-16-be"),
        "old mac": CLEAN.replace("\n", "\r"),
        "bars": CLEAN.replace(",", "|"),
        "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
        "title": "Clientes, enero de 2027\n;\nLista de teléfonos;\n" + CLEAN.replace(",", ";"),
        "title with a phone": "Teléfono de la tienda: 022345678\n022345678\n" + CLEAN,
        "empty rows": "\n\n" + CLEAN.replace("\n", "\n,\n\n"),
        "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
        "a note in the margin": "nombre;cel;\nBegoña Muñoz;0990000108;llamar\nJoão;0990000109;",
        "nul padding": CLEAN.replace("Muñoz", "Muñoz\0"),
        "spaces": CLEAN.replace(",", " , "),
        "portuguese": CLEAN.replace("nombre,teléfono", "NOME,Nº DO CELULAR"),
        "english": CLEAN.replace("nombre,teléfono", "Name,customerPhoneNumber"),
        "phone first": "WhatsApp;Nombre\n+593 99 000 0108;Begoña Muñoz\n(099) 000-0109;João",
        "phones as numbers": "nombre;cel\nBegoña Muñoz;990000108\nJoão;593.990.000.109,00",
        "phones kept as text": 'nombre,cel\nBegoña Muñoz,\'0990000108\nJoão,="0990000109"',
        "landline too": "nombre,teléfono,celular\nBegoña Muñoz,022345678,0990000108\nJoão,,0990000109",
        "yes or no": "nombre,teléfono,whatsapp\nBegoña Muñoz,0990000108,sí\nJoão,0990000109,sí",
        "xlsx": workbook([["Clientes con WhatsApp"], [], *numbers]),
        "xls": old_workbook(numbers),
    }
    for name, content in files.items():
        campaign = draft(shop, content)
        assert recipients(campaign) == BOTH, name
        assert rejected(campaign) == {}, name


def test_a_phone_whose_digits_are_gone_is_refused_by_row(shop):
    campaign = draft(shop, "nombre;teléfono\nAna;593990000109.0\n\nLuis;5,9399E+11\nEva;5.93990000111E+11")
    assert recipients(campaign) == [("+593990000109", "Ana"), ("+593990000111", "Eva")]
    assert list(rejected(campaign)) == [4]
    assert "digits are gone" in rejected(campaign)[4]


@settings(max_examples=60)
@given(st.integers(593_980_000_000, 593_999_999_999), st.integers(0, 10), st.sampled_from(".,"))
def test_no_shortened_phone_is_ever_read(number, decimals, point):
    with pytest.raises(Refusal, match="digits are gone"):
        read_phone(f"{number:.{decimals}E}".replace(".", point), "EC")


def test_each_bad_row_is_named_and_harms_no_other(shop):
    shop.write("BAJA", phone="+593990000007")
    campaign = draft(
        shop,
        "nombre,celular\nAna,0990000001\n,0990000002\nSin teléfono,\nCorto,12345\nANA,+593990000001\n"
        "Baja,0990000007\n#N/D,0990000008\nLuis,0990000010,de más\nEva,0990000002",
    )
    assert recipients(campaign) == [("+593990000001", "Ana"), ("+593990000002", "Eva")]
    causes = [
        "is empty",
        "phone is empty",
        "not a valid phone",
        "as row 2",
        "opted out",
        "#N/D",
        "more cells",
    ]
    assert list(rejected(campaign)) == list(range(3, 10))
    assert all(cause in reason for cause, reason in zip(causes, rejected(campaign).values(), strict=True))
    assert shown(campaign)["rejected_counts"] == {"invalid": 5, "repeated": 1, "opted_out": 1, "recent": 0}
    assert campaign.recipient_count == 2


def test_an_error_value_is_never_sent(shop):
    for error in ("#¡DIV/0!", "#NOME?", "#VALUE!", "Err:502", "Erro:509", "###"):
        assert error in rejected(draft(shop, f"monto;celular\n{error};0990000001"))[2]


def test_rejected_rows_that_are_corrected_and_uploaded_again_keep_their_values(shop):
    values = ["007", "-12,50", "@ana", "'t Hart"]
    first = draft(shop, "valor;celular" + "".join(f"\n{value};x{n}" for n, value in enumerate(values)))
    mended = b"".join(as_csv(downloads.rejected_table(first), "EC")).replace(b";x", b";099000000")
    assert [value for _, value in recipients(draft(shop, mended))] == values


def test_spellings_of_one_mobile_are_a_repeat(shop):
    campaign = draft(shop, "name,phone\nA,+525500000102\nA,+5215500000102")
    assert rejected(campaign) == {3: "The same phone and message as row 2."}


@pytest.mark.parametrize("save", [workbook, old_workbook])
def test_dates_and_amounts_read_as_the_sheet_shows_them(shop, save):
    cells = [
        (date(2027, 3, 4), "dd/mm/yyyy"),
        (1234.5, '"$"#,##0.00'),
        (time(14, 30), "h:mm"),
        (42, "00000"),
        17,
        (1.5, "[hh]:mm"),
    ]
    rows = [["celular", "valor"], *([f"099000000{n}", cell] for n, cell in enumerate(cells))]
    assert [value for _, value in recipients(draft(shop, save(rows)))] == [
        "04/03/2027",
        "$1.234,50",
        "14:30",
        "00042",
        "17",
        "36:00",
    ]
    assert recipients(draft(shop, save(rows), locale="es-MX"))[1][1] == "$1,234.50"


def test_a_short_date_follows_the_country(shop):
    content = workbook([["celular", "fecha"], ["0990000001", (date(2027, 3, 4), "mm-dd-yy")]])
    assert recipients(draft(shop, content))[0][1] == "04/03/2027"
    assert recipients(draft(shop, content, locale="en_US"))[0][1] == "3/4/2027"


def test_rows_that_a_filter_hides_get_nothing(shop):
    def hide(book):
        book.active.row_dimensions[3].hidden = True

    campaign = draft(shop, workbook([["nombre", "cel"], ["Ana", "0990000001"], ["Eva", "0990000002"]], hide))
    assert campaign.recipient_count == 1
    assert "hidden" in rejected(campaign)[3]


def test_the_sheet_with_phones_is_found_and_two_are_never_guessed_between(shop):
    def add(*names):
        def prepare(book):
            for name in names:
                sheet = book.create_sheet(name)
                sheet.append(["nombre", "cel"])
                sheet.append([name, "0990000001"])

        return workbook([["Instrucciones"], ["Llenar la otra hoja"]], prepare)

    assert recipients(draft(shop, add("Enero"))) == [("+593990000001", "Enero")]
    assert "Enero, Febrero" in refusal_of(shop, add("Enero", "Febrero")).message
    assert recipients(draft(shop, add("Enero", "Febrero"), sheet="febrero"))[0][1] == "Febrero"


def test_values_go_by_name_else_in_order_else_as_mapped(shop):
    body = {"type": "BODY", "text": "Hola {{nombre}}, pedido {{numero_pedido}} de {{tienda}}."}
    shop.set_templates({"name": "aviso", "language": "es", "parameter_format": "NAMED", "components": [body]})
    content = "Local,Número Pedido,Cel,NOMBRE,Otro\nCentro,A-17,0990000001,Ana,0990000002"
    assert recipients(draft(shop, content, "aviso")) == [("+593990000001", "Ana", "A-17", "Centro")]
    mapping = {"phone": "otro", "parameters": {"nombre": 1, "tienda": {"value": "Sur"}}}
    assert recipients(draft(shop, content, "aviso", mapping=mapping)) == [
        ("+593990000002", "Centro", "A-17", "Sur")
    ]


def test_a_file_with_no_headings_loses_no_row(shop):
    campaign = draft(shop, "Ana,0990000001\nEva,0990000002", mapping={"phone": "B"})
    assert [name for _, name in recipients(campaign)] == ["Ana", "Eva"]


def test_mapping_again_checks_every_row_again(shop):
    campaign = draft(shop, "cel,nombre,apodo\n0990000001,,Anita\n0990000001,Ana,\n0990000002,Eva,Evita")
    assert list(rejected(campaign)) == [2]
    drafts.remap(Actor(shop.tenant.id), campaign.id, {"parameters": ["apodo"]})
    assert [name for _, name in recipients(campaign)] == ["Anita", "Evita"]
    assert list(rejected(campaign)) == [3]


def test_a_file_that_cannot_be_used_says_why_and_leaves_nothing(shop):
    files = [
        ("", "no rows"),
        ("nombre,celular\n", "no rows"),
        ("nombre,cédula\nAna,0990000001", "The columns are: nombre, cédula"),
        ("nombre,tel 1,tel 2\nAna,0990000001,0990000002", "No single column"),
        ("celular\n0990000001", "No column is left"),
        ('nombre,celular\nAna,0990000001\n"Eva,0990000002\nLuis,0990000003', "Row 3 has a quotation mark"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a CSV or Excel"),
        (workbook([["a"]])[:-200], "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "password"),
        (people(1200) + "x," * 300, "200 columns"),
    ]
    for content, cause in files:
        assert cause in refusal_of(shop, content).message
    feed()
    assert not Campaign.objects.exists()
    assert not CampaignRow.objects.exists()


def test_too_many_rows_are_refused_before_any_is_stored(shop, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 3)
    assert draft(shop, people(3)).recipient_count == 3
    for content in (people(4), workbook([line.split(",") for line in people(4).splitlines()])):
        refusal = refusal_of(shop, content)
        assert refusal.status == 413
        assert refusal.code == "too_large"
    assert Campaign.objects.count() == 1


def test_an_opendocument_file_is_refused_by_name(shop):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", "<x/>")
    assert ".ods" in refusal_of(shop, file.getvalue()).message


def test_a_workbook_is_refused_by_its_unpacked_size(shop):
    with zipfile.ZipFile(file := io.BytesIO(workbook([["cel"]])), "a") as archive:
        archive.writestr("xl/large.xml", "")
        archive.getinfo("xl/large.xml").file_size = sheets.MAX_UNPACKED_BYTES
    assert "Unpacked" in refusal_of(shop, file.getvalue()).message
