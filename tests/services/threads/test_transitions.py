"""Who is waiting, who has a conversation, and the events that say so, as programs and staff see them."""

import ast
from datetime import timedelta

import pytest

from conversations import clock
from conversations.models import Event, Notification
from conversations.services.inbox import actions, colleagues
from conversations.services.sending import staff_replies
from conversations.services.sending.reply_content import text_content
from tests.support.stack import ROOT
from tests.support.world import ANA, incoming

STATE_COLUMNS = {
    *("awaiting_since", "needs_person_since", "needs_person_reason", "failed_reply_position", "with_ai"),
    *("human_until", "is_taken_over", "opened_at", "resolved_at", "assignee", "assignee_id"),
    *("unread_count", "scheduled_reply_at", "last_customer_at", "app_replied_at", "is_waiting", "covered_by"),
}


def chat(conversation):
    return f"/whatsapp-conversations/{conversation.id}"


def state(api, conversation):
    shown = api.get(chat(conversation))
    return shown["status"], shown["handled_by"], shown["awaiting_reply"]


def events(conversation):
    found = Event.objects.filter(conversation_id=conversation.id, type__startswith="conversation.")
    return [kind.partition(".")[2] for kind in found.order_by("id").values_list("type", flat=True)]


def staff_reply(desk, conversation, **fields):
    conversation.refresh_from_db()
    answer = staff_replies.Answer([text_content("Claro")], **fields)
    accepted = staff_replies.send(desk.actor, conversation.id, answer, seen=conversation.last_position)
    return Notification.objects.get(pk=accepted["notification_id"])


def receipt(shop, reply, status):
    item = {"id": reply.attempts.latest("id").wamid, "status": status, "errors": [{"code": 131026}]}
    shop.post(shop.change(statuses=[item]))


def agents_queue(shop):
    return [shown["id"] for shown in shop.tool("list_conversations", awaiting_reply=True)["conversations"]]


def in_an_hour():
    return clock.now() + timedelta(hours=1)


def test_only_transitions_write_a_conversations_state():
    writers = set()
    for path in [*ROOT.glob("conversations/**/*.py"), *ROOT.glob("mcp_endpoint/*.py")]:
        for node in ast.walk(ast.parse(path.read_text())):
            is_write = isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("set", "update")
            if is_write and STATE_COLUMNS & {keyword.arg for keyword in node.keywords}:
                writers.add(path.name if path.parent.name != "migrations" else "transitions.py")
    assert writers == {"transitions.py", "waiting.py"}


def test_a_resolve_is_refused_if_the_customer_has_written_since(api, shop):
    conversation = shop.write("Gracias")
    read = api.get(f"{chat(conversation)}/messages")["last_message_id"]
    shop.write("espere, me cobraron doble")
    refusal = api.post(f"{chat(conversation)}/resolve", 409, last_message_id=read)
    assert (refusal["code"], refusal["new_messages"][0]["payload"]["body"][:6]) == ("new_messages", "espere")
    assert state(api, conversation) == ("open", None, True)
    resolved = api.post(f"{chat(conversation)}/resolve", 200, last_message_id=refusal["last_message_id"])
    assert (resolved["status"], resolved["awaiting_reply"]) == ("resolved", False)


def test_reopening_undoes_only_the_last_resolve(api, shop, desk):
    conversation = shop.write("Primero", hours_ago=3)
    api.post(f"{chat(conversation)}/resolve", 200)
    second = shop.write("Segundo", hours_ago=1).awaiting_since
    api.reply(conversation, handoff=True, handoff_note="Pide un descuento")
    for action in ("resolve", "resolve", "reopen", "reopen"):
        api.post(f"{chat(conversation)}/{action}", 200)
    conversation.refresh_from_db()
    assert state(api, conversation) == ("open", "human", True)
    assert (conversation.awaiting_since, conversation.needs_person_reason) == (second, "handoff")
    assert events(conversation) == ["resolved", "reopened", "handoff", "resolved", "reopened"]
    assert Event.objects.get(type="conversation.handoff").data["note"] == "Pide un descuento"


def test_a_resolve_is_refused_if_a_reply_that_it_has_not_read_failed(world, api, shop):
    world.meta.add_fault("failed_receipt", code=131026)
    conversation = shop.write()
    asked, reply = conversation.messages.get(), shop.reply(conversation)
    world.work()
    assert (
        api.post(f"{chat(conversation)}/resolve", 409, last_message_id=str(asked.id))["code"]
        == "reply_failed"
    )
    api.post(f"{chat(conversation)}/resolve", 200, last_message_id=str(reply.pk))


def test_undo_brings_a_handoff_back_even_if_the_customer_has_reopened_the_chat(api, shop, desk):
    conversation = shop.write()
    api.reply(conversation, handoff=True)
    undo = desk.post(conversation, "resolve").json()["undo"]
    shop.write("¿Hola?")
    assert api.post(f"{chat(conversation)}/reopen", 200)["handled_by"] is None
    desk.client.post(undo["url"], dict(undo["fields"]))
    conversation.refresh_from_db()
    assert (state(api, conversation)[1], conversation.needs_person_reason) == ("human", "handoff")


def test_a_reply_that_fails_after_a_resolve_reopens_it(world, api, shop, desk):
    world.meta.configure(receipts=[])
    conversation = shop.write()
    reply = staff_reply(desk, conversation)
    world.work()
    actions.resolve(desk.actor, conversation.id)
    receipt(shop, reply, "failed")
    assert state(api, conversation) == ("open", None, True)
    assert desk.listed() == desk.listed(view="failed") == [conversation]
    assert events(conversation)[-2:] == ["resolved", "reopened"]

    receipt(shop, reply, "delivered")
    assert desk.listed() == desk.listed(view="failed") == []


def test_after_a_failure_an_agent_is_not_offered_the_chat_until_the_customer_writes(world, api, shop, desk):
    world.meta.add_fault("failed_receipt", code=131026)
    conversation = shop.write()
    shop.reply(conversation)
    world.work()
    assert (state(api, conversation), agents_queue(shop)) == (("open", None, True), [])
    assert desk.listed() == [conversation]
    shop.write("¿Hola?")
    assert agents_queue(shop) == [str(conversation.id)]
    shop.reply(conversation)
    assert desk.listed() == []


def test_a_later_reply_still_covers_what_a_failed_one_had(world, api, shop, desk):
    world.meta.configure(receipts=[])
    conversation = shop.write()
    first, second = shop.reply(conversation), shop.reply(conversation)
    world.work()
    receipt(shop, first, "failed")
    assert (state(api, conversation)[2], desk.listed()) == (False, [conversation])
    receipt(shop, second, "failed")
    assert state(api, conversation)[2] is True


def test_a_resent_reply_answers_nothing_that_came_since(world, api, shop, desk):
    world.meta.add_fault("failed_receipt", code=131026)
    conversation = shop.write(hours_ago=2)
    reply = shop.reply(conversation)
    world.work()
    newer = shop.write("Otra cosa").messages.latest("position")
    api.post(f"/notifications/{reply.pk}/resend")
    conversation.refresh_from_db()
    assert (conversation.awaiting_since, conversation.needs_person_reason) == (newer.occurred_at, "")


def test_an_unknown_reply_covers_and_stays_under_failed_until_dismissed(world, api, shop, desk):
    world.meta.add_fault("server_error")
    conversation = shop.write()
    reply = staff_reply(desk, conversation)
    actions.resolve(desk.actor, conversation.id)
    world.work()
    assert state(api, conversation) == ("resolved", None, False)
    assert desk.listed(view="failed") == [conversation]
    actions.dismiss(desk.actor, conversation.id, reply.pk)
    assert desk.listed(view="failed") == []


def test_a_scheduled_reply_changes_nothing_until_it_is_due(world, api, shop, desk, time_machine):
    conversation = shop.write()
    shop.reply(conversation)
    shop.write("¿Y el precio?")
    reply = staff_reply(desk, conversation, send_at=in_an_hour())
    assert state(api, conversation) == ("open", "ai", True)
    assert shop.tool("get_conversation", id=conversation.id)["scheduled_reply_at"] == clock.utc_timestamp(
        reply.due_at
    )

    time_machine.move_to(reply.due_at - timedelta(minutes=1))
    shop.write("¿Y el envío?")
    time_machine.shift(timedelta(minutes=2))
    world.work()
    conversation.refresh_from_db()
    assert state(api, conversation) == ("open", "human", True)
    assert (conversation.scheduled_reply_at, conversation.assignee) == (None, desk.user)
    assert [message.payload["body"] for message in conversation.messages.filter(is_waiting=True)] == [
        "¿Y el envío?"
    ]


@pytest.mark.parametrize("is_scheduled", [True, False])
def test_a_cancelled_reply_leaves_a_handoff_standing(api, shop, desk, is_scheduled):
    conversation = shop.write()
    api.reply(conversation, text="Te paso con alguien", handoff=True)
    shop.world.work()
    reply = staff_reply(desk, conversation, send_at=in_an_hour() if is_scheduled else None)
    assert desk.listed() == [conversation] * is_scheduled
    api.post(f"/notifications/{reply.pk}/cancel", 200)
    assert desk.listed() == [conversation]
    assert api.get(chat(conversation))["scheduled_reply_at"] is None


def test_a_held_reply_does_not_answer_the_message_that_releases_it(api, shop):
    conversation = shop.write(hours_ago=30)
    template = {"fallback_template_id": shop.template().id, "fallback_parameters": ["Ana"]}
    shop.reply(conversation, send_when_reopened=True, **template)
    assert state(api, conversation)[2] is False
    shop.write("Mejor cancélalo")
    assert state(api, conversation)[2] is True


def test_handing_back_ends_a_handoff_and_says_so(api, shop, desk):
    conversation = shop.write()
    api.reply(conversation, handoff=True)
    for act in (actions.take_over,) * 2 + (actions.hand_back,) * 2:
        act(desk.actor, conversation.id)
    assert events(conversation) == ["handoff", "taken_over", "assigned", "assigned", "released"]
    owners = Event.objects.filter(type="conversation.assigned").order_by("id")
    assert [event.data["conversation"]["assignee"] for event in owners] == [desk.user.email, None]
    shop.reply(conversation)
    assert desk.counts() == {"ai": 1, "all": 1}


@pytest.mark.parametrize("worker_is_first", [True, False])
def test_a_hold_that_runs_out_is_announced_once(world, shop, desk, time_machine, worker_is_first):
    conversation = shop.write()
    actions.take_over(desk.actor, conversation.id)
    time_machine.move_to(in_an_hour() + timedelta(seconds=1))
    if worker_is_first:
        world.work()
        assert events(conversation).count("released") == 1
    shop.reply(conversation)
    world.work()
    assert events(conversation).count("released") == 1


def test_reactions_and_notifications_neither_wait_nor_answer(api, shop):
    conversation = shop.write()
    asked = conversation.messages.get()
    api.reply(conversation, message_type="reaction", emoji="👀", reply_to_message_id=str(asked.id))
    api.post("/notifications", to=ANA, template="seguimiento", parameters=["Ana"])
    reaction = {"type": "reaction", "reaction": {"message_id": asked.wamid, "emoji": "👍"}}
    shop.post(shop.change(message_echoes=[incoming(phone=None, to=ANA[1:], **reaction)]))
    assert state(api, conversation)[2] is True

    api.post(f"{chat(conversation)}/resolve", 200)
    shop.write(message=reaction)
    shop.write("STOP")
    assert state(api, conversation) == ("resolved", None, False)


def test_a_chat_that_an_agent_leaves_waiting_alerts_staff_once(world, shop, desk, time_machine):
    shop.reply(shop.write(name="Ana"))
    conversation = shop.write("¿Y el precio?", name="Ana")
    world.work()
    quiet = desk.poll(0).json()
    assert quiet["alerts"] == []
    time_machine.move_to(clock.now() + timedelta(minutes=5, seconds=1))
    world.work()
    late = desk.poll(quiet["sequence"]).json()
    assert [alert["body"] for alert in late["alerts"]] == ["The AI has left the customer waiting"]
    world.work()
    assert desk.poll(late["sequence"]).status_code == 204
    shop.reply(conversation)
    assert desk.listed() == []


def test_a_back_ends_key_is_named_in_the_thread(api, shop, desk):
    conversation = shop.write()
    for action in ("take-over", "hand-back"):
        api.post(f"{chat(conversation)}/{action}", 200)
    assert "API · tests handed back to the AI" in desk.reads(conversation)


def test_a_reply_in_one_thread_does_not_answer_the_other_after_a_merge(world, api, shop, time_machine):
    by_user_id = shop.write("Sin teléfono", phone=None, user_id="EC.1")
    by_phone = shop.write()
    api.reply(by_phone, text="Luego", send_at=in_an_hour().isoformat())
    shop.post(shop.change(messages=[incoming(type="reaction", reaction={"emoji": "👍"}, user_id="EC.1")]))
    time_machine.move_to(in_an_hour())
    world.work()
    assert (len(shop.delivered()), state(api, by_user_id)[2]) == (1, True)


def test_removing_a_member_frees_their_conversations(shop, desk):
    still_open, resolved = shop.write(), shop.write(phone="+593990000002")
    for conversation in (still_open, resolved):
        actions.take_over(desk.actor, conversation.id)
    actions.resolve(desk.actor, resolved.id)
    colleagues.remove_member(desk.user.memberships.get())
    assert events(still_open) == ["taken_over", "assigned", "assigned"]
    assert shop.write("Otra duda", phone="+593990000002").assignee is None
