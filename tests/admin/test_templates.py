import json
from datetime import timedelta

import pytest
import time_machine
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations import clock
from conversations.models import MediaFile, Template
from conversations.sandbox.rules import template_design
from conversations.services.templates.sync import sync_templates
from conversations.whatsapp.template_drafts import Button, Draft, from_meta, problems, to_meta
from tests.support.admin import admin_url, errors, trail

PLAIN = {"name": "listo", "language": "es", "category": "UTILITY", "body": "Tu pedido está listo."}
FULL = {
    **{"header_format": "TEXT", "header": "Pedido {{pedido}}", "example_header_pedido": "A-17"},
    **{"body": "Hola {{nombre}},\r\nya está *listo*.", "example_body_nombre": "Ana", "footer": "Gracias"},
    **{"button1_kind": "QUICK_REPLY", "button1_label": "Voy"},
    **{"button3_kind": "URL", "button3_label": "Ver", "button3_value": "https://example.com/o/{{1}}"},
    **{"button4_kind": "PHONE_NUMBER", "button4_label": "Llamar", "button4_value": "+593 99 000 0001"},
    "example_button3_1": "A-17",
}


@pytest.fixture
def write(admin, shop):
    shop.meta.configure(template_review="manual")
    return lambda **fields: admin.add(Template, **{"account": shop.account.id, **PLAIN, **fields})


def review(shop, status, **reason):
    shop.meta.set_template_status(shop.account.waba_id, "listo", status, **reason)
    shop.world.work()
    return shop.template("listo")


def test_a_template_is_written_rejected_mended_approved_and_sent(admin, shop, write):
    assert write(**FULL).status_code == 302
    assert "In review" in admin.read(shop.template("listo"))
    template = review(shop, "REJECTED", reason="INCORRECT_CATEGORY")
    assert "does not fit its category" in admin.read(template)

    form = admin.get(admin_url(Template, "edit", template)).context["form"]
    shown = {field.name: field.value() for field in form if field.value()}
    assert admin.do(template, "edit", **{**shown, "footer": "Hasta pronto"}).status_code == 302
    review(shop, "APPROVED")
    sync_templates(shop.account)

    values = ["B-2", "Eva", "B-2"]
    shop.reply(shop.write(hours_ago=25), fallback_template_id=template.id, fallback_parameters=values)
    shop.world.work()
    assert shop.delivered()[0]["template"]["name"] == "listo"
    assert "Hasta pronto" in admin.read(template)
    assert trail(template) == ["added", "changed"]


def test_a_media_header_needs_a_sample_of_its_kind(shop, write):
    assert "file" in errors(write(header_format="IMAGE"))
    assert "file" in errors(write(header_format="IMAGE", file=SimpleUploadedFile("a.png", b"%PDF-1.4")))
    assert write(header_format="DOCUMENT", file=SimpleUploadedFile("a.pdf", b"%PDF-1.4")).status_code == 302
    assert shop.template("listo").components[0]["example"]["header_handle"][0].startswith("4::")


def test_the_sample_file_outlives_our_errors_and_metas(admin, shop):
    admin.do(shop.template(), "remove")
    sample = SimpleUploadedFile("catálogo.pdf", b"%PDF-1.4")
    tab = admin.open(Template).send(**{**PLAIN, "name": "Mal"}, header_format="DOCUMENT", file=sample)
    tab = tab.send(name="seguimiento")
    assert "blocked for 30 days" in errors(tab.answer)["__all__"]
    assert "catálogo.pdf is kept" in tab.answer.text

    assert tab.send(name="listo").answer.status_code == 302
    assert shop.template("listo").components[0]["example"]["header_handle"]
    assert MediaFile.objects.get().discarded


def test_the_editor_takes_no_other_stored_file_as_its_sample(admin, shop, write):
    write(name="Mal", header_format="DOCUMENT", file=SimpleUploadedFile("a.pdf", b"%PDF-1.4"))
    assert "file" in errors(write(header_format="DOCUMENT", kept_file=MediaFile.objects.get().id))


def test_the_preview_of_an_edit_knows_the_templates_name(admin, shop):
    tab = admin.open(shop.template(), "edit")
    assert "Give the template a name" not in admin.post(admin_url(Template, "preview"), tab.values).text


def test_a_stale_edit_does_not_undo_another_admins(admin, shop, write):
    write()
    template = review(shop, "REJECTED", reason="SCAM")
    tab = admin.open(template, "edit")
    admin.open(template, "edit").send(body="Hola {{1}},\r\nya está.", example_body_1="Ana")
    review(shop, "REJECTED", reason="SCAM")

    refused = tab.send(footer="Gracias")
    assert refused.is_refused_as_stale
    assert refused.send().answer.status_code == 302
    texts = [part["text"] for part in shop.template("listo").components]
    assert texts == ["Hola {{1}},\nya está.", "Gracias"]


@pytest.mark.parametrize("seconds_late", [0, 60])
def test_metas_detailed_rejection_stays_until_the_template_is_mended(admin, shop, write, seconds_late):
    write()
    template = review(shop, "REJECTED", reason="INVALID_FORMAT")
    Template.objects.update(status_at=template.status_at + timedelta(seconds=seconds_late))
    verdict = {
        **{"event": "REJECTED", "reason": "INVALID_FORMAT", "message_template_id": template.meta_id},
        "rejection_info": {"reason": "Two variables touch.", "recommendation": "Separate them."},
    }
    shop.post({"field": "message_template_status_update", "value": verdict})
    with time_machine.travel(clock.now() + timedelta(hours=1)):
        sync_templates(shop.account)
        assert "Two variables touch. Separate them." in admin.read(template)
        shop.meta.set_template_status(shop.account.waba_id, "listo", "APPROVED")
        sync_templates(shop.account)
        assert "Two variables" not in admin.read(template)


def test_a_one_time_code_takes_metas_wording(admin, shop, write):
    assert write(category="AUTHENTICATION", body="").status_code == 302
    template = review(shop, "APPROVED")
    assert "WhatsApp Manager" in admin.read(template)


def test_deleting_leaves_the_other_languages(admin, shop, write):
    write(), write(language="pt_BR")
    admin.do(shop.template("listo"), "remove")
    admin.post(admin_url(Template, "sync"))
    assert [shop.template("listo", code).status for code in ("es", "pt_BR")] == ["DELETED", "PENDING"]


def test_metas_refusal_is_shown_and_changes_nothing(admin, shop, write):
    admin.do(shop.template(), "remove")
    answer = write(name="seguimiento")
    assert "blocked for 30 days" in errors(answer)["__all__"]
    assert PLAIN["body"] in answer.text
    assert shop.template().status == "DELETED"


def test_only_the_operator_changes_a_waba_that_tenants_share(admin, operator, shop, world):
    world.add_shop(waba_id=shop.account.waba_id)
    assert [admin.do(shop.template(), page).status_code for page in ("edit", "remove")] == [403, 403]
    assert operator.do(shop.template(), "remove").status_code == 302


def test_the_preview_fills_in_examples_and_keeps_text_as_text(admin):
    typed = {**PLAIN, "body": "Hola {{1}} <script>, *ya* {{2}}", "example_body_1": "<b>Ana"}
    page = admin.post(admin_url(Template, "preview"), typed).text
    assert "Hola &lt;b&gt;Ana &lt;script&gt;, <strong>ya</strong> {{2}}" in page
    assert "cannot start or end" in page
    assert 'name="example_body_2"' in page


def test_templates_written_elsewhere_open(admin, shop, samples):
    written = [
        item
        for path in samples.glob("pywa/templates/*/*.json")
        for item in json.loads(path.read_text()).values()
    ]
    assert written
    template = shop.template()
    for item in written:
        template.components, template.category = item["components"], item["category"].upper()
        template.save()
        assert 'class="bubble"' in admin.read(template)
        assert admin.read(template, "edit")


@pytest.mark.once
def test_each_rule_is_named_at_its_field(write):
    link = {"button1_kind": "URL", "button1_label": "Ver"}
    reply = {f"button{n}_{k}": v for n in (1, 3) for k, v in (("kind", "QUICK_REPLY"), ("label", "Sí"))}
    for fields, field, words in [
        ({"name": "Mi Pedido"}, "name", "lowercase"),
        ({"name": "seguimiento"}, "name", "already"),
        ({"language": "español"}, "language", "es_MX"),
        ({"body": "x" * 1025}, "body", "1025 characters; the limit is 1024"),
        ({"body": "a\0b"}, "body", "Null"),
        ({"body": "Hola {{1}} {{2}}."}, "body", "between two"),
        ({"body": "Hola {{2}}."}, "body", "no gaps"),
        ({"body": "Hola {{1}} y {{dos}}."}, "body", "not both"),
        ({"body": "Hola {{Año}}."}, "body", "Write a variable as"),
        ({"body": "Hola {{" + "9" * 4400 + "}}."}, "body", "Write a variable as"),
        ({"body": "Hola {{1}}."}, "example_body_1", "needs an example"),
        ({"header_format": "TEXT", "header": "{{1}} y {{2}}"}, "header", "one variable"),
        ({"footer": "De {{1}}"}, "footer", "no variables"),
        ({**link, "button1_value": "javascript:alert(1)"}, "button1_value", "HTTPS"),
        ({**link, "button1_value": "https://example.com/{{1}}/x"}, "button1_value", "at its end"),
        ({**reply, "button2_kind": "COPY_CODE", "button2_value": "A1"}, "button3_kind", "together"),
    ]:
        assert words in errors(write(**fields)).get(field, ""), fields


texts = st.lists(st.sampled_from(["Hola", ", ", " ", "{{1}}", "{{2}}", "{{a}}", "{{", "}}"]), max_size=4).map(
    "".join
)
buttons = st.sampled_from(
    [
        Button("QUICK_REPLY", "Sí"),
        Button("URL", "Ver", "https://example.com/{{1}}"),
        Button("PHONE_NUMBER", "Llamar", "+593990000001"),
        Button("COPY_CODE", "", "A1"),
    ]
)


@pytest.mark.once
@settings(max_examples=400)
@given(header=texts, body=texts, chosen=st.lists(buttons, max_size=4))
def test_what_passes_our_rules_passes_the_sandboxs_and_reads_back_the_same(header, body, chosen):
    parts = (
        "a",
        "es",
        "UTILITY",
        "TEXT" if header else "",
        header,
        f"Y {body}.",
        "",
        dict(enumerate(chosen, 1)),
    )
    draft = Draft(*parts, {key: f"of-{key}" for key in Draft(*parts).variables})
    if not problems(draft):
        kept = template_design.checked(
            {"name": "a", "language": "es", "category": "UTILITY", **to_meta(draft)}, {}
        )
        assert from_meta("a", "es", "UTILITY", kept["components"]) == draft
