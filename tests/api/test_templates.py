import json

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pywa import WhatsApp, types
from pywa.types import templates as pywa

from conversations.whatsapp.templates import Layout
from tests.support.world import ANA

URL = "https://example.com/a.pdf"
FOLLOW = {"type": "URL", "text": "Ver", "url": "https://example.com/o/{{1}}"}
YES = {"type": "QUICK_REPLY", "text": "Sí"}


def template(body, *buttons, header=None, **fields):
    components = [{"type": "BODY", "text": body}]
    components += [{"type": "HEADER", **header}] if header else []
    components += [{"type": "BUTTONS", "buttons": list(buttons)}] if buttons else []
    return {"name": "aviso", "language": "es", "components": components, **fields}


def words(text):
    return {"format": "TEXT", "text": text}


ORDER = template("Pedido {{pedido}}", FOLLOW, header=words("Hola {{nombre}}"), parameter_format="NAMED")
KINDS = {
    "no values": (template("Hola", YES), [], None),
    "positional": (
        template("{{2}} de {{1}}", header=words("Hola {{1}}")),
        ["Ana", "enero", "5"],
        [pywa.HeaderText.params("Ana"), pywa.BodyText.params("enero", "5")],
    ),
    "named": (
        ORDER,
        {"pedido": "A-17", "button_1": "a17", "nombre": "Ana"},
        [
            pywa.HeaderText.params(nombre="Ana"),
            pywa.BodyText.params(pedido="A-17"),
            pywa.URLButton.params(url_variable="a17", index=0),
        ],
    ),
    "image": (template("Hola", header={"format": "IMAGE"}), [URL], [pywa.HeaderImage.params(image=URL)]),
    "video": (template("Hola", header={"format": "VIDEO"}), [URL], [pywa.HeaderVideo.params(video=URL)]),
    "document": (
        template("Hola", header={"format": "DOCUMENT"}),
        {"header": URL},
        [pywa.HeaderDocument.params(document=URL)],
    ),
    "buttons": (
        template("Hola", YES, {"type": "COPY_CODE"}, FOLLOW, category="MARKETING"),
        ["AHORRA10", "a17"],
        [
            pywa.CopyCodeButton.params(coupon_code="AHORRA10", index=1),
            pywa.URLButton.params(url_variable="a17", index=2),
        ],
    ),
    "one-time code": (
        template("Tu código es {{1}}", FOLLOW, category="AUTHENTICATION"),
        ["123456"],
        [pywa.AuthenticationBody.params(otp="123456"), pywa.CopyCodeOTPButton.params(otp="123456")],
    ),
}


@pytest.fixture
def wa(shop, settings):
    with httpx.Client(trust_env=False, verify=False) as session:
        client = WhatsApp(phone_id=shop.number, token=shop.account.access_token, session=session)
        session.base_url = settings.WHATSAPP_GRAPH_URL
        yield client


def comparable(value, key=""):
    """Meta takes a type in either case, an index as text or number, and no part as an empty one."""
    if isinstance(value, dict):
        return {name: comparable(item, name) for name, item in value.items() if item}
    if isinstance(value, list):
        return [comparable(item) for item in value]
    return str(value).lower() if key in ("type", "sub_type") else value


def assert_both_sent_the_same(shop):
    ours, theirs = shop.delivered()
    del ours["biz_opaque_callback_data"]
    for body in (ours, theirs):
        for component in body.get("template", {}).get("components") or ():
            component["index"] = str(component.get("index", ""))
    assert comparable(ours) == comparable(theirs)


def notify(api, parameters, status=202):
    return api.post("/notifications", status, to=ANA, template="aviso", parameters=parameters)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_template_goes_as_pywa_sends_it(api, shop, world, wa, kind):
    definition, values, params = KINDS[kind]
    shop.set_templates(definition)
    notify(api, values)
    world.work()
    wa.send_template(ANA, name="aviso", language=pywa.TemplateLanguage.SPANISH, params=params)
    assert_both_sent_the_same(shop)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"buttons": [{"id": "y", "title": "Sí"}]}, [types.Button(title="Sí", callback_data="y")]),
        (
            {
                "list_button": "Ver",
                "list_rows": [{"title": "Sur", "section": "Quito", "description": "9 a 5"}],
            },
            types.SectionList("Ver", [types.Section("Quito", [types.SectionRow("Sur", "Sur", "9 a 5")])]),
        ),
    ],
)
def test_choices_go_as_pywa_sends_them(api, shop, world, wa, ours, theirs):
    conversation, frame = shop.write(), {"header": "Retiro", "footer": "Tienda"}
    quoted = conversation.messages.get()
    api.reply(conversation, text="Elige", reply_to_message_id=quoted.id, **frame, **ours)
    world.work()
    wa.send_message(ANA, "Elige", buttons=theirs, reply_to_message_id=quoted.wamid, **frame)
    assert_both_sent_the_same(shop)


def test_header_body_and_button_values_all_go_and_a_missing_one_is_named(api, shop, world):
    shop.set_templates(ORDER)
    (listed,) = api.get("/whatsapp-templates")["templates"]
    assert [parameter["name"] for parameter in listed["parameters"]] == ["nombre", "pedido", "button_1"]
    assert "Missing: button_1." in notify(api, ["Ana", "A-17"], 400)["message"]
    assert "Missing: nombre." in notify(api, {"pedido": "A-17", "button_1": "a"}, 400)["message"]
    notify(api, ["Ana\n María", "A-17", "a 17"])
    notify(api, {"nombre": "Ana María", "pedido": "A-17", "1": "a%2017"})
    world.work()
    by_order, by_name = (body["template"]["components"] for body in shop.delivered())
    assert by_order == by_name
    assert [part["parameters"][0]["text"] for part in by_order] == ["Ana María", "A-17", "a%2017"]


def test_a_number_that_two_parts_use_fills_only_the_body(api, shop):
    shop.set_templates(template("Pedido {{1}}", FOLLOW, header=words("Hola {{1}}")))
    assert "Missing: header_1, button_1." in notify(api, {"1": "A-17"}, 400)["message"]


def test_an_uploaded_header_must_be_of_the_headers_kind(api, shop, world):
    media_id = api.upload(shop.write(), b"%PDF-1.7", "factura.pdf")["media_id"]
    shop.set_templates(template("Hola", header={"format": "IMAGE"}))
    assert notify(api, [media_id], 400)["field"] == "parameters"
    shop.set_templates(template("Hola", header={"format": "DOCUMENT"}))
    notify(api, [media_id])
    world.work()
    (header,) = shop.delivered()[0]["template"]["components"]
    assert header["parameters"][0]["document"] == {"id": media_id, "filename": "factura.pdf"}


@pytest.mark.parametrize(
    ("definition", "part"),
    [
        (template("Hola", header={"format": "LOCATION"}), "LOCATION header"),
        (template("Hola", {"type": "FLOW", "text": "Abrir"}), "FLOW button"),
        (template("Hola") | {"components": [{"type": "CAROUSEL", "cards": []}]}, "CAROUSEL"),
    ],
)
def test_a_kind_that_we_cannot_fill_is_listed_and_never_sent(api, shop, definition, part):
    shop.set_templates(definition)
    (listed,) = api.get("/whatsapp-templates")["templates"]
    assert (listed["sendable"], listed["unsupported"]) == (False, [part])
    assert notify(api, [], 409)["code"] == "template_unsupported"


def test_pywas_sample_templates_are_sent_whole_or_not_at_all(api, shop, world, samples):
    files = sorted((samples / "pywa" / "templates").glob("*/*.json"))
    found = [item for path in files for item in json.loads(path.read_text()).values()]
    # The one-time codes are as they are submitted, not as Meta lists them.
    found = [item for item in found if item["category"].upper() != "AUTHENTICATION"]
    shop.set_templates(*({**item, "name": f"t{n}", "status": "APPROVED"} for n, item in enumerate(found)))
    sendable = [item for item in api.get("/whatsapp-templates")["templates"] if item["sendable"]]
    for item in sendable:
        values = [URL if p["name"] == "header" else "A17" for p in item["parameters"]]
        api.post("/notifications", to=ANA, template=item["id"], parameters=values)
    world.work()
    assert 0 < len(shop.delivered()) == len(sendable) < len(found)


@given(st.lists(st.text(min_size=1, max_size=20).filter(str.split), min_size=3, max_size=3))
def test_a_list_and_an_object_fill_a_template_alike(values):
    layout = Layout(ORDER["components"], "UTILITY")
    by_name = dict(zip(("nombre", "pedido", "button_1"), values, strict=True))
    content = layout.fill("aviso", "es", values)
    assert content == layout.fill("aviso", "es", by_name)
    assert content.payload["body"] == "Pedido " + " ".join(values[1].split())
