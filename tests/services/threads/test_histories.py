"""Whatever happens, a customer whom nobody answered or knowingly dismissed is in someone's queue.

The test keeps its own record of who saw what. HISTORIES=3000 runs more than CI does.
"""

import os
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from uuid import UUID

import pytest
import time_machine
from django.db.transaction import atomic, set_rollback
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from conversations import clock
from conversations.db.changes import transaction
from conversations.models import Conversation, Event, Message, Notification
from conversations.outbound.deadlines import meet_deadlines
from conversations.services.common.refusals import Refusal
from conversations.services.inbox import actions
from conversations.services.inbox.filters import Inbox, Selection
from conversations.services.inbox.timeouts import apply_timeouts
from conversations.services.sending import replies, resending, staff_replies
from conversations.services.sending.reply_content import text_content
from conversations.services.sending.reply_fields import NewReply
from conversations.services.threads import access, outbox
from conversations.whatsapp.errors import Failure
from tests.support.world import ANA, incoming

# One person, whom Meta names by phone in one thread and by user id in another, until they merge.
SENDERS = {"phone": {"phone": ANA}, "user id": {"phone": None, "user_id": "EC.1"}}
GOES_OR_WENT = {"pending", "unknown", "sent", "delivered", "read"}
OUTCOMES = {
    "pending": ("sent", "unknown", "failed"),
    "unknown": ("sent", "failed"),
    "sent": ("failed", "delivered"),
    "failed": ("delivered",),
}
threads, delays = st.sampled_from(list(SENDERS)), st.sampled_from([None, None, 3, 90])


@dataclass(eq=False)
class Need:
    """A customer's message, or a handoff, which only staff can answer."""

    id: UUID
    at: datetime
    is_handoff: bool = False
    replies: set[str] = field(default_factory=set)
    dismissed_by: object = None


@dataclass
class Page:
    conversation_id: UUID
    seen: int
    needs: list[Need]


class History(RuleBasedStateMachine):
    def __init__(self, shop, staff):
        super().__init__()
        self.shop, self.staff, self.context = shop, staff, ExitStack()
        self.context.enter_context(atomic())
        self.time = self.context.enter_context(time_machine.travel(clock.now()))
        self.ids, self.needs, self.pages, self.resolves, self.is_merged = {}, [], {}, [], False

    def teardown(self):
        set_rollback(True)
        self.context.close()

    def conversation(self, thread):
        return access.get_conversation(self.staff, self.ids[thread])

    def needs_in(self, thread):
        ids = set(self.conversation(thread).messages.values_list("id", flat=True))
        return [need for need in self.needs if need.id in ids]

    def unanswered(self, needs):
        live = {str(n.pk) for n in Notification.objects.filter(status__in=GOES_OR_WENT).only("pk")}
        return [need for need in needs if not need.replies & live]

    def note_reply(self, answer, needs):
        for need in needs:
            need.replies.add(answer["notification_id"])

    def note_resolve(self, thread, needs):
        self.resolves.append((thread, token := object()))
        for need in self.unanswered(needs):
            need.dismissed_by = need.dismissed_by or token

    def a_reply(self, data, *statuses):
        found = list(Notification.objects.filter(kind="reply", status__in=statuses).order_by("position"))
        return found[data.draw(st.integers(0, 9)) % len(found)] if found else None

    @initialize()
    def both_threads_begin(self):
        for thread in SENDERS:
            self.customer_writes(thread, 0)
            self.page_is_drawn(thread)

    @rule(thread=threads, minutes_late=st.sampled_from([0, 0, 10]))
    def customer_writes(self, thread, minutes_late):
        at = clock.now() - timedelta(minutes=minutes_late)
        item = incoming(at=at.timestamp(), **SENDERS[thread])
        self.shop.post(self.shop.change(messages=[item]))
        message = Message.objects.get(wamid=item["id"])
        self.ids.setdefault(thread, message.conversation_id)
        self.needs.append(Need(message.id, at))

    @rule(thread=threads)
    def customer_reacts(self, thread):
        item = incoming(type="reaction", reaction={"emoji": "👍", "message_id": "wamid.X"}, **SENDERS[thread])
        before = self.conversation(thread).resolved_at
        self.shop.post(self.shop.change(messages=[item]))
        assert self.conversation(thread).resolved_at == before

    @rule(thread=threads)
    def page_is_drawn(self, thread):
        conversation = self.conversation(thread)
        self.pages[thread] = Page(conversation.id, conversation.last_position, self.needs_in(thread))

    @rule(thread=threads, delay=delays, redraw=st.booleans())
    def staff_reply(self, thread, delay, redraw):
        if redraw:
            self.page_is_drawn(thread)
        page, send_at = self.pages[thread], delay and clock.now() + timedelta(minutes=delay)
        answer = staff_replies.Answer(parts=[text_content("Claro")], send_at=send_at)
        with suppress(Refusal):
            self.note_reply(
                staff_replies.send(self.staff, page.conversation_id, answer, seen=page.seen), page.needs
            )

    @rule(thread=threads, delay=delays)
    def agent_replies(self, thread, delay):
        fields = {"text": "Claro", "send_at": delay and clock.now() + timedelta(minutes=delay)}
        with suppress(Refusal):
            answer = replies.reply(self.shop.agent, self.ids[thread], NewReply.parse(fields))
            self.note_reply(answer, [need for need in self.needs_in(thread) if not need.is_handoff])

    @rule(thread=threads)
    def agent_hands_off(self, thread):
        replies.reply(self.shop.agent, self.ids[thread], NewReply.parse({"handoff": True}))
        entry = Message.objects.filter(message_type="handoff").latest("id")
        self.needs.append(Need(entry.id, clock.now(), is_handoff=True))

    @rule(data=st.data())
    def meta_answers(self, data):
        if reply := self.a_reply(data, *OUTCOMES):
            self.set_status(reply, data.draw(st.sampled_from(OUTCOMES[reply.status])))

    @rule(data=st.data())
    def reply_fails(self, data):
        if reply := self.a_reply(data, "pending", "unknown", "sent"):
            self.set_status(reply, "failed")
            assert reply.conversation_id in self.needing_a_person()

    def set_status(self, reply, status):
        failure = {"failed": Failure.of("undeliverable"), "unknown": Failure.of("no_answer")}.get(status)
        with transaction() as changes:
            outbox.set_status(
                changes, access.get_notification(self.staff, reply.pk, lock=True), status, failure
            )

    @rule(data=st.data())
    def reply_is_cancelled(self, data):
        if reply := self.a_reply(data, "pending", "scheduled"):
            resending.cancel(self.staff, reply.pk)

    @rule(data=st.data(), by_staff=st.booleans())
    def reply_is_resent(self, data, by_staff):
        if reply := self.a_reply(data, "failed", "unknown"):
            with suppress(Refusal):
                resending.resend(self.staff if by_staff else self.shop.agent, reply.pk)

    @rule(thread=threads)
    def staff_take_over(self, thread):
        actions.take_over(self.staff, self.ids[thread])

    @rule(thread=threads, redraw=st.booleans())
    def staff_hand_back(self, thread, redraw):
        if redraw:
            self.page_is_drawn(thread)
        page = self.pages[thread]
        with suppress(Refusal):
            actions.hand_back(self.staff, page.conversation_id, seen=page.seen)
            for need in self.unanswered(page.needs):
                need.dismissed_by = need.dismissed_by or (need.is_handoff and "hand back")

    @rule(thread=threads, redraw=st.booleans())
    def staff_resolve(self, thread, redraw):
        if redraw:
            self.page_is_drawn(thread)
        page, was_open = self.pages[thread], self.conversation(thread).resolved_at is None
        try:
            actions.resolve(self.staff, page.conversation_id, seen=page.seen)
        except Refusal:
            assert not redraw
        else:
            if was_open:
                self.note_resolve(thread, page.needs)

    @rule(thread=threads)
    def staff_reopen(self, thread):
        if self.conversation(thread).resolved_at:
            actions.reopen(self.staff, self.ids[thread])
            token = [token for where, token in self.resolves if where == thread or self.is_merged][-1]
            for need in self.needs:
                if need.dismissed_by is token:
                    need.dismissed_by = None

    @precondition(lambda self: not self.is_merged)
    @rule()
    def threads_merge(self):
        item = incoming(type="reaction", reaction={"emoji": "", "message_id": "wamid.X"}, user_id="EC.1")
        self.shop.post(self.shop.change(messages=[item]))
        self.is_merged = True
        assert Conversation.objects.count() == 1

    @rule(minutes=st.sampled_from([1, 4, 6, 61, 1500]), workers_run=st.booleans())
    def time_passes(self, minutes, workers_run):
        self.time.shift(timedelta(minutes=minutes))
        if workers_run:
            meet_deadlines()
            apply_timeouts()

    def needing_a_person(self):
        return Inbox(self.shop.tenant, self.staff.user, Selection(view="needs")).ids(10)

    @invariant()
    def nobody_is_lost(self):
        entries = Message.objects.select_related("conversation").in_bulk([need.id for need in self.needs])
        in_queue, unanswered, now = self.needing_a_person(), self.unanswered(self.needs), clock.now()
        for need in self.needs:
            entry = entries[need.id]
            conversation = entry.conversation
            if need in unanswered and not need.dismissed_by:
                agent_has_time = conversation.with_ai and now < need.at + timedelta(minutes=5)
                assert conversation.id in in_queue or (agent_has_time and not need.is_handoff)
                assert conversation.resolved_at is None
                assert need.is_handoff or conversation.awaiting_since
            elif need not in unanswered and not self.is_merged:  # A merge errs on the side of waiting.
                assert not entry.is_waiting

    @invariant()
    def summaries_and_events_agree_with_the_thread(self):
        for conversation in Conversation.objects.all():
            waiting = set(conversation.messages.filter(is_waiting=True).values_list("direction", flat=True))
            assert bool(conversation.awaiting_since) == ("inbound" in waiting)
            assert bool(conversation.needs_person_since) == ("internal" in waiting)
            scheduled = conversation.notifications.filter(status="scheduled").order_by("due_at").first()
            assert conversation.scheduled_reply_at == (scheduled and scheduled.due_at)
            events = Event.objects.filter(conversation_id=conversation.id).values_list("type", flat=True)
            types = list(events)
            balance = types.count("conversation.resolved") - types.count("conversation.reopened")
            assert balance == bool(conversation.resolved_at)


@pytest.mark.once
@pytest.mark.timeout(0)
def test_no_waiting_customer_is_lost(shop):
    staff = shop.add_staff()
    limits = settings(max_examples=int(os.environ.get("HISTORIES", 60)), stateful_step_count=25)
    run_state_machine_as_test(lambda: History(shop, staff), settings=limits)
