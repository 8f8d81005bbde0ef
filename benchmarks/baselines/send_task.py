"""The usual way to send: one Celery task for each message."""

import django
import urllib3
from celery import Celery
from django.conf import settings

django.setup()

from conversations.models import Notification  # noqa: E402

app = Celery(
    "baseline", broker=settings.REDIS_URL, fixups=[]
)  # Django's fixup would reconnect for each task.
app.conf.update(task_ignore_result=True, task_default_queue="baseline", worker_prefetch_multiplier=16)
http = urllib3.PoolManager(maxsize=80, retries=False)


@app.task(name="send")
def send(notification_id: str) -> None:
    notification = Notification.objects.select_related("account", "conversation__customer").get(
        pk=notification_id
    )
    account = notification.account
    answer = http.request(
        "POST",
        f"{settings.WHATSAPP_GRAPH_URL}/{account.phone_number_id}/messages",
        json={
            "messaging_product": "whatsapp",
            "to": notification.conversation.customer.phone,
            **notification.content,
        },
        headers={"Authorization": f"Bearer {account.access_token}"},
    )
    notification.status = "sent" if answer.status == 200 and answer.json()["messages"] else "failed"
    notification.queued = False
    notification.save(update_fields=["status", "queued"])
