"""Who gets which message: columns, repeats, and files that are uploaded again."""

import io
import zipfile
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations import clock
from conversations.services.campaigns import controls, downloads, drafts
from conversations.services.campaigns.phone_cells import read_phone
from conversations.services.common.refusals import Refusal
from conversations.services.privacy import erasure, person_search
from conversations.services.spreadsheets.writing import as_csv
from tests.support.campaigns import (
    draft,
    old_workbook,
    people,
    progress,
    reached,
    recipients,
    refusal_of,
    rejected,
    run,
    set_number,
    shown,
    started,
    workbook,
)

ANA = "+593990000001"
FAMILY = "nombre,celular,hora\nMaría,0990000001,8:00\nLuis,0990000001,15:30\nMARIA,099 000 0001,8:00"


def to_mend(campaign):
    return b"".join(as_csv(downloads.rejected_table(campaign), "EC"))


def test_a_repeat_is_the_same_phone_and_the_same_message(world, shop):
    campaign = draft(shop, FAMILY, "recordatorio_cita")
    assert recipients(campaign) == [(ANA, "María", "8:00"), (ANA, "Luis", "15:30")]
    assert shown(campaign)["shared_phones"] == [{"to": ANA, "messages": 2}]
    controls.start(shop.agent, campaign.id)
    run(world)
    assert reached(shop) == {"01": 2}


def test_erasure_takes_every_row_of_a_shared_phone(shop):
    campaign = draft(shop, FAMILY + "\nEva,0990000002,9:00", "recordatorio_cita")
    erasure.erase(person_search.find(shop.tenant.id, ANA), by=None)
    assert (shown(campaign)["recipient_count"], campaign.rows.count()) == (1, 1)


def test_only_rows_that_need_mending_are_downloaded(shop):
    def hide(book):
        book.active.row_dimensions[4].hidden = book.active.row_dimensions[5].hidden = True

    shop.write("BAJA", phone="+593990000007")
    rows = [["Ana", "0990000001"]] * 2 + [["Cancelada", "0990000002"], ["Cancelado", "x3"]]
    first = draft(shop, workbook([["nombre", "cel"], *rows, ["Baja", "0990000007"], ["Eva", "x4"]], hide))
    assert recipients(draft(shop, to_mend(first).replace(b";x", b";099000000"))) == [("+593990000004", "Eva")]


def test_a_row_with_too_many_cells_is_downloaded_whole_and_stays_out_until_mended(shop):
    file = to_mend(draft(shop, "celular,nombre\n0990000001,Ana\n0990000002,Paz,Eva María"))
    assert "Paz;Eva María;3" in file.decode()
    assert "more cells" in rejected(draft(shop, file))[2]
    mended = file.replace(b"Paz;Eva Mar\xc3\xada", b"Eva Paz;")
    assert recipients(draft(shop, mended)) == [("+593990000002", "Eva Paz")]


def test_a_file_that_was_just_sent_is_noticed_and_can_be_left_out(world, shop, other_shop, time_machine):
    set_number(shop, daily_limit=2)
    world.meta.add_fault("error", code=131026, to="593990000001")
    again = draft(shop, people(5) + "Otro mensaje,0990000002")
    assert shown(again)["recent_count"] == 0
    first = started(shop, 4)
    run(world)
    assert progress(first) == {"failed": 1, "read": 2, "waiting": 1}
    assert shown(again)["recent_count"] == 3
    assert shown(draft(shop, people(4), "promocion"))["recent_count"] == 0
    assert shown(draft(other_shop, people(4)))["recent_count"] == 0

    drafts.remap(shop.agent, again.id, skip_recent=True)
    assert [name for _, name in recipients(again)] == ["Cliente 1", "Cliente 5", "Otro mensaje"]
    assert draft(shop, people(4), skip_recent="true").recipient_count == 1
    controls.cancel(shop.agent, first.id)
    time_machine.move_to(clock.now() + timedelta(hours=25))
    assert shown(draft(shop, people(4)))["recent_count"] == 0


def test_a_draft_says_how_many_the_daily_limit_will_hold(world, shop):
    set_number(shop, daily_limit=5)
    assert shown(draft(shop, people(5)))["daily_limit"] is None
    started(shop, 2, first=50)
    run(world)
    started(shop, 1, first=60)  # Its row has yet to take its share.
    forecast = shown(draft(shop, people(4)))["daily_limit"]
    assert (forecast["remaining"], forecast["held"], forecast["outlasts_default"]) == (2, 2, False)
    assert shown(draft(shop, people(13)))["daily_limit"]["outlasts_default"]


def test_several_columns_of_phones_are_never_chosen_between(shop):
    for headings, cells in (
        ("Teléfono del paciente,Celular del médico", "0990000001,0990000002"),
        ("Teléfono del paciente,Celular del médico", "022345678,0990000002"),
        ("Celular del paciente,WhatsApp del médico", ",0990000002"),
        ("Teléfono,Celular", "0990000001,0990000002"),
        ("Contacto,Celular del médico", "0990000001,0990000002"),
    ):
        assert refusal_of(shop, f"Nombre,{headings}\nAna,{cells}").code == "mapping_needed", headings


def test_neither_numbering_nor_a_phone_fills_a_value_unasked(shop):
    for heading, cell in (
        ("N°", "1"),
        ("#", "7"),
        ("No.", "1.0"),
        ("Ítem", "1"),
        ("Teléfono fijo", "022345678"),
    ):
        campaign = draft(shop, f"{heading},Nombre,Celular\n{cell},Ana,0990000001")
        drafts.remap(shop.agent, campaign.id, {"phone": "Celular"})
        assert recipients(campaign) == [(ANA, "Ana")], heading
    assert recipients(draft(shop, "Lista,Nombre,Cel\n1,Ana,0990000001\n2,Eva,0990000002"))[0] == (ANA, "Ana")
    assert recipients(draft(shop, "N°,Nombre,Cel\nEnero\n1,Ana,0990000001")) == [(ANA, "Ana")]
    assert recipients(draft(shop, "Pedido,Cel\n1045,0990000001")) == [(ANA, "1045")]
    assert recipients(draft(shop, "N°,Cel\n1,0990000001", mapping={"1": "N°"})) == [(ANA, "1")]


def test_a_value_joins_columns_and_text(shop):
    file = (
        "Nombre,Celular,Fecha,Hora\nAna,0990000001,lunes,8:00\nEva,0990000002,lunes,\nLuis,0990000003,#N/D,9"
    )
    campaign = draft(shop, file, "recordatorio_cita", mapping={"2": {"text": "{fecha} a las {4}"}})
    assert recipients(campaign) == [(ANA, "Ana", "lunes a las 8:00")]
    assert "Hora is empty" in rejected(campaign)[3] and "#N/D" in rejected(campaign)[4]
    assert shown(campaign)["mapping"]["parameters"]["2"] == {"text": "{Fecha} a las {Hora}"}
    assert recipients(draft(shop, file, mapping={"1": {"value": "{Hora}"}}))[0] == (ANA, "{Hora}")
    for text, cause in (("{Día}", "no single column Día"), ("{{Hora}}", "braces"), ("{Hora", "braces")):
        assert cause in refusal_of(shop, file, mapping={"1": {"text": text}}).message


def test_a_cell_that_is_merged_down_belongs_to_each_of_its_rows(shop):
    rows = [["fecha", "cel"], ["lunes", "0990000001"], [], [None, "0990000002"], [None, "0990000003"]]
    for file in (
        workbook(rows, lambda book: book.active.merge_cells("A2:A4")),
        old_workbook(rows, lambda sheet: sheet.merged_ranges.append((1, 3, 0, 0))),
    ):
        campaign = draft(shop, file)
        assert recipients(campaign) == [(ANA, "lunes"), ("+593990000002", "lunes")]
        assert list(rejected(campaign)) == [5]


@pytest.mark.parametrize(
    ("old", "new"), [(b"</fills>", b"<fill/></fills>"), (b'<family val="2"', b'<family val="34"')]
)
def test_a_workbook_is_read_whatever_its_decoration(shop, old, new):
    clean = zipfile.ZipFile(io.BytesIO(workbook([["monto", "cel"], [(1.5, "0.000"), "0990000001"]])))
    assert old in clean.read("xl/styles.xml")
    with zipfile.ZipFile(file := io.BytesIO(), "w") as odd:
        for name in clean.namelist():
            odd.writestr(name, clean.read(name).replace(old, new))
    assert recipients(draft(shop, file.getvalue())) == [(ANA, "1,500")]


def test_a_web_page_under_the_name_of_a_workbook_is_refused_with_advice(shop):
    table = "<table>\n<tr>\n<td>telefono</td>\n</tr>\n<tr>\n<td>0990000001</td>\n</tr></table>"
    for start in ("", "\n<html><body>\n", "Clientes", '<?xml version="1.0"?>\n', "MIME-Version: 1.0\n"):
        for encoding in ("utf-8-sig", "utf-16", "cp1252"):
            assert "save it as .xlsx" in refusal_of(shop, (start + table).encode(encoding)).message
    assert draft(shop, "nota,cel\n<table>,0990000001").recipient_count == 1


def test_a_column_in_which_every_cell_has_two_phones_is_read(shop):
    for joint in (";", " / ", "|"):
        assert recipients(draft(shop, f"nombre,celular\nAna,022345678{joint}0990000001")) == [(ANA, "Ana")]


MOBILES = st.sampled_from(
    ["0990000001", "099 000 0001", "+593 99 000 0001", "(099) 000-0001", "593990000001"]
)
OTHERS = st.sampled_from(["022345678", "(02) 234-5678", "+593 2 234 5678", "2345678"])
JOINTS = st.sampled_from(["/", " / ", ",", ";", "|", "\n", " ", "-", " - ", " y ", " ::: ", " Cel: "])


@settings(max_examples=300)
@given(MOBILES, OTHERS, JOINTS, st.sampled_from(["mobile first", "mobile last", "two mobiles"]))
def test_of_several_phones_in_a_cell_the_first_mobile_is_used(mobile, other, joint, order):
    phones = {
        "mobile first": [mobile, other],
        "mobile last": [other, mobile],
        "two mobiles": [other, mobile, "0980000002"],
    }
    assert read_phone(joint.join(phones[order]), "EC") == ANA


def test_no_phone_is_made_up_from_a_cell():
    assert read_phone("09900000010980000002", "EC") == ANA
    for cell in ("0990000001 equivocado", "099000000 12345678", "0990000001234", "12345678 / 7654321"):
        with pytest.raises(Refusal, match="not a valid phone"):
            read_phone(cell, "EC")
