"""Plays the demo's stories through the sandbox and the running product, then dates them back."""

import mimetypes
import time
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import UUID

from django.core.files.base import ContentFile

from conversations import clock
from conversations.db.changes import transaction
from conversations.models import Attempt, Conversation, Message, Notification, StoredWebhook, WhatsAppAccount
from conversations.sandbox.control import SandboxControl
from conversations.services.auth.api_keys import issue_key, revoke_key
from conversations.services.common.actors import Actor
from conversations.services.common.representations import Json
from conversations.services.inbox import actions, labels, notes
from conversations.services.media import uploads
from conversations.services.sending import notifications, replies
from conversations.services.sending.reply_fields import NewReply
from summit_notify.demo.stories import STORIES, Step, Story

FILES = Path(__file__).parent / "files"
PATIENCE = 60  # Seconds


class Performance:
    def __init__(self, sandbox: SandboxControl, account: WhatsAppAccount, staff: dict[str, Actor]) -> None:
        self._sandbox, self._account, self._staff, self._began = sandbox, account, staff, clock.now()
        self._keys = {
            "ai": issue_key(account.tenant, name="Asistente")[0],
            "back end": issue_key(account.tenant, name="Tienda en línea")[0],
        }
        self._ours: dict[tuple[str, int], UUID] = {}  # The notification of each step that sent one
        self._times: dict[UUID, datetime] = {}

    def play(self) -> None:
        """All the stories move together, so there are only as many waits as the longest has steps."""
        usual_delay = self._sandbox.configure()["receipt_delay"]
        self._sandbox.configure(receipt_delay=0)
        for turn in range(max(len(story.steps) for story in STORIES)):
            for story in STORIES:
                if turn < len(story.steps):
                    self._act(story, turn)
            self._settle()
        self._sandbox.configure(receipt_delay=usual_delay)
        for story in STORIES:
            if story.label:
                labels.add_label(self._staff[story.staff], self._conversation(story).id, story.label)
        for key in self._keys.values():
            revoke_key(key)
        self._date_back()

    def _act(self, story: Story, turn: int) -> None:
        step = story.steps[turn]
        at = clock.whole_second(self._began - timedelta(minutes=step.minutes_ago))
        if step.who == "customer":
            message = self._customer_message(story, step)
            number = self._account.phone_number_id
            self._sandbox.write(
                number, phone=story.phone, name=story.name, message=message, timestamp=at.timestamp()
            )
            return
        key = self._keys.get(step.who)
        actor = Actor(self._account.tenant_id, api_key=key) if key else self._staff[story.staff]
        if step.fails_with:
            self._sandbox.add_fault("failed_receipt", to=story.phone, code=step.fails_with)
        if step.who == "note":
            notes.add_note(actor, self._conversation(story).id, notes.NewNote(step.text))
        elif step.who == "resolve":
            actions.resolve(actor, self._conversation(story).id)
        else:
            self._ours[story.phone, turn] = UUID(self._send(actor, story, step)["notification_id"])
        for message_id in self._conversation(story).messages.filter(wamid=None).values_list("id", flat=True):
            self._times.setdefault(message_id, at)

    def _send(self, actor: Actor, story: Story, step: Step) -> Json:
        if step.who == "back end":
            return notifications.notify(actor, notifications.NewNotification(to=story.phone, **step.more))
        conversation_id, arguments = self._conversation(story).id, {"text": step.text, **step.more}
        if step.file:
            file = ContentFile((FILES / step.file).read_bytes(), step.file)
            arguments["media_id"] = uploads.upload_media(actor, conversation_id, file).media_id
        return replies.reply(actor, conversation_id, NewReply.parse(arguments))

    def _customer_message(self, story: Story, step: Step) -> dict[str, Any]:
        kind = step.more.get("type", "text")
        content = {"body": step.text} if kind == "text" else {**step.more.get(kind, {})}
        if step.file:
            mime_type = str(
                mimetypes.guess_type(step.file)[0] if kind != "audio" else "audio/ogg; codecs=opus"
            )
            content["id"] = self._sandbox.add_media((FILES / step.file).read_bytes(), mime_type)["id"]
            content |= {"caption": step.text} if step.text else {}
        if step.quotes is None:
            return {"type": kind, kind: content}
        wamid = Attempt.objects.get(notification_id=self._ours[story.phone, step.quotes]).wamid
        if kind == "reaction":
            return {"type": kind, kind: {**content, "message_id": wamid}}
        return {"type": kind, kind: content, "context": {"id": wamid}}

    def _conversation(self, story: Story) -> Conversation:
        return Conversation.objects.get(account=self._account, customer__phone=story.phone)

    def _settle(self) -> None:
        deadline, waiting = time.monotonic() + PATIENCE, Notification.objects.filter(queued=True)
        while waiting.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        self._sandbox.wait_for_webhooks(PATIENCE)
        while StoredWebhook.objects.exists() and time.monotonic() < deadline:
            time.sleep(0.02)

    def _date_back(self) -> None:
        with transaction():
            for message_id, at in self._times.items():
                Message.objects.filter(id=message_id).update(occurred_at=at)
                Notification.objects.filter(pk=message_id).update(created_at=at, due_at=at)
                Attempt.objects.filter(notification_id=message_id).update(started_at=at)
            for story in STORIES:
                conversation = self._conversation(story)
                times = sorted(
                    conversation.messages.filter(in_history=True).values_list("occurred_at", flat=True)
                )
                Conversation.objects.filter(id=conversation.id).update(
                    created_at=times[0], updated_at=times[-1], recency=clock.microseconds(times[-1])
                )
