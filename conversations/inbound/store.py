from uuid import UUID

from conversations.db.bulk import insert_rows
from conversations.db.changes import writers_turn
from conversations.models import StoredWebhook
from conversations.wakeups import Lane, wake
from conversations.whatsapp.webhooks import holds_only_receipts


def store_webhook(app_id: UUID, body: bytes) -> None:
    row = StoredWebhook(app_id=app_id, body=body, size=len(body), only_receipts=holds_only_receipts(body))
    with writers_turn():
        insert_rows([row])
    wake(Lane.WEBHOOKS)
