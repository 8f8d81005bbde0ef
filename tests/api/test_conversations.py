from datetime import timedelta

import pytest

from conversations import clock
from tests.support.world import ANA


def test_reads_answer_as_the_tools_do(api, shop, django_assert_num_queries):
    conversation = shop.write(hours_ago=30)
    path = f"/whatsapp-conversations/{conversation.id}"
    with django_assert_num_queries(2):
        page = api.get("/whatsapp-conversations", window="closed", q="099 000")
    assert page == shop.tool("list_conversations")
    assert api.get(path) == shop.tool("get_conversation", id=conversation.id)
    assert api.get(path + "/messages/") == shop.tool("get_conversation_messages", id=conversation.id)
    refusal = api.reply(conversation, 409, text="Hola")
    assert (refusal["code"], refusal["field"]) == ("window_closed", "fallback_template_id")


def test_a_keys_reply_is_an_agents(api, shop):
    conversation = shop.write()
    path = f"/whatsapp-conversations/{conversation.id}"
    api.reply(conversation, text="Claro", key="one")
    assert api.reply(conversation, text="Claro", key="one")["duplicate"]
    assert (shop.history(conversation)[0]["author"], api.get(path)["handled_by"]) == ("ai", "ai")
    assert api.post(path + "/take-over", 200)["handled_by"] == "human"
    assert api.reply(conversation, 409, text="Hola")["code"] == "handled_by_human"
    assert api.post(path + "/hand-back", 200)["awaiting_reply"]
    assert not api.post(path + "/resolve", 200)["awaiting_reply"]


def test_opting_out_and_in(api, shop):
    path = f"/whatsapp-conversations/{shop.write().id}"
    offer = {"to": ANA, "template": "promocion", "parameters": ["Ana"]}
    api.post(path + "/opt-out", 200)
    assert api.post("/notifications", 409, **offer)["code"] == "opted_out"
    api.post(path + "/opt-in", 200)
    api.post("/notifications", **offer)


def test_buttons_and_lists_reach_the_customer(api, shop, world):
    conversation = shop.write()
    api.reply(conversation, text="¿Confirmas?", buttons=["Sí", {"id": "no", "title": "No"}], footer="Tienda")
    rows = [
        {"title": "Norte", "section": "Quito"},
        {"title": "Centro", "section": "Cuenca", "description": "9 a 5"},
    ]
    api.reply(conversation, text="Elige", list_button="Locales", list_rows=rows, header="Retiro")
    world.work()
    buttons, listed = (body["interactive"] for body in shop.delivered())
    assert [b["reply"] for b in buttons["action"]["buttons"]] == [
        {"id": "Sí", "title": "Sí"},
        {"id": "no", "title": "No"},
    ]
    assert listed["action"]["sections"][1] == {
        "title": "Cuenca",
        "rows": [{"id": "Centro", "title": "Centro", "description": "9 a 5"}],
    }
    assert [message["payload"]["body"] for message in shop.history(conversation)[:2]] == [
        "Elige",
        "¿Confirmas?",
    ]


def test_what_meta_would_refuse_names_its_field(api, shop):
    conversation = shop.write()
    image = api.upload(conversation, b"\xff\xd8\xff\xe0")["media_id"]
    listed = {"list_button": "Ver"}
    for body, field in [
        ({"buttons": list("abcd")}, "buttons"),
        ({"buttons": ["a", {"title": "a", "id": "b"}]}, "buttons"),
        ({"buttons": ["a", "b" * 21]}, "buttons[1].title"),
        ({"buttons": [{"id": "a"}]}, "buttons[0].title"),
        ({"buttons": ["a"], "text": "x" * 1025}, "text"),
        ({"buttons": ["a"], "list_rows": ["a"]}, "buttons"),
        ({"buttons": ["a"], "message_type": "image", "media_id": image}, "message_type"),
        ({"list_rows": ["a"]}, "list_button"),
        (listed | {"list_rows": list("abcdefghijk")}, "list_rows"),
        (listed | {"list_rows": ["a", {"title": "b", "section": "s"}]}, "list_rows"),
        ({"message_type": "reaction", "emoji": "👍"}, "reply_to_message_id"),
        ({"message_type": "reaction", "emoji": "ok", "reply_to_message_id": conversation.id}, "emoji"),
        ({"message_type": "audio", "media_id": image}, "media_id"),
    ]:
        assert api.reply(conversation, 400, **{"text": "Elige", **body})["field"] == field


@pytest.mark.parametrize("fields", [{"text": "Sobre esto"}, {"message_type": "reaction", "emoji": "👍"}])
def test_a_reply_points_at_their_message_or_ours(api, shop, world, fields):
    conversation = shop.write()
    theirs, ours = conversation.messages.get(), shop.reply(conversation)
    assert api.reply(conversation, 409, reply_to_message_id=ours.pk, **fields)["code"] == "not_quotable"
    elsewhere = shop.write(phone="+593990000002").messages.get()
    api.reply(conversation, 400, reply_to_message_id=elsewhere.id, **fields)
    world.work()
    for target, wamid in ((theirs.id, theirs.wamid), (ours.pk, ours.attempts.get().wamid)):
        api.reply(conversation, reply_to_message_id=target, **fields)
        world.work()
        sent = shop.delivered()[-1]
        assert (sent.get("reaction") or sent["context"])["message_id"] == wamid
        assert shop.history(conversation)[0]["reply_to_message_id"] == str(target)


def test_an_old_message_takes_no_reaction(api, shop):
    conversation = shop.write()
    conversation.messages.update(occurred_at=clock.now() - timedelta(days=31))
    reaction = {
        "message_type": "reaction",
        "emoji": "👍",
        "reply_to_message_id": conversation.messages.get().id,
    }
    assert "30 days" in api.reply(conversation, 409, **reaction)["message"]
