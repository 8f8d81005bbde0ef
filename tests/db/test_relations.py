"""Every table that points at a person's data must be handled by merging, export, erasure and backup."""

import io
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.db import IntegrityError, connection
from django.test.utils import CaptureQueriesContext

from conversations import clock
from conversations.db.changes import transaction
from conversations.maintenance.backups import write_backup
from conversations.models import (
    Amendment,
    Conversation,
    Customer,
    CustomerAlias,
    Label,
    MergedConversation,
    Message,
    Notification,
    Typing,
)
from conversations.services.campaigns import controls
from conversations.services.contacts.merging import merge
from conversations.services.privacy import person_search
from conversations.services.privacy.erasure import erase
from conversations.services.privacy.export import write_export
from conversations.services.threads import access
from tests.support import campaigns

# Each of these needs a reason.
DROPPED_BY_A_MERGE = {"Conversation.customer": "The conversation that is merged away goes with its customer."}
NOT_EXPORTED = {
    "MergedConversation.conversation": "It holds only an earlier id of the conversation.",
    "Typing.conversation": "It says that a member of staff is typing, and expires within seconds.",
}
KEPT_AFTER_ERASURE = {}


def add_person(world, shop, phone):
    """Gives one person a row in each table that can point at them. Add a row for your new table here."""
    conversation = shop.write(phone=phone)
    shop.reply(conversation)
    controls.start(shop.agent, campaigns.draft(shop, f"nombre,celular\nAna,{phone}").id)
    campaigns.run(world)
    now = clock.now()
    conversation.labels.add(
        *(Label.objects.get_or_create(tenant=shop.tenant, name=n)[0] for n in (phone, "all"))
    )
    CustomerAlias.objects.create(conversation=conversation, account=shop.account, value=f"EC.{phone[1:]}")
    MergedConversation.objects.create(conversation=conversation, id=clock.new_id())
    Amendment.objects.create(conversation=conversation, wamid="edit", target_wamid="other", occurred_at=now)
    Typing.objects.create(conversation=conversation, user=shop.add_staff().user, until=now)
    return conversation


def relations():
    """Yields each field and its target. A plain column such as `conversation_id` counts too."""
    targets = {
        f"{model._meta.model_name}_id": model for model in (Customer, Conversation, Message, Notification)
    }
    for model in apps.get_models(include_auto_created=True):
        for field in model._meta.local_fields:
            target = field.related_model if field.is_relation else targets.get(field.name)
            if target in targets.values():
                yield field, target


def name_of(field):
    return f"{field.model.__name__}.{field.name}"


def rows_of(conversation):
    """Returns the keys of the rows that point at this person, by field."""
    ids = {
        Customer: [conversation.customer_id],
        Conversation: [conversation.id, *conversation.merged.values_list("id", flat=True)],
        Message: conversation.messages.values("pk"),
        Notification: conversation.notifications.values("pk"),
    }
    return {
        field: set(
            field.model._base_manager.filter(**{f"{field.attname}__in": ids[target]}).values_list(
                "pk", flat=True
            )
        )
        for field, target in relations()
    }


@pytest.fixture
def ana(world, shop):
    conversation = add_person(world, shop, "+593990000001")
    for field, rows in rows_of(conversation).items():
        assert rows, (
            f"{name_of(field)} points at a person's data. Give it a row in add_person() in {__file__}, "
            "so that these tests can check that merging, export, erasure and backup handle it."
        )
    return conversation


def test_a_merge_keeps_every_related_row(world, shop, ana):
    other = add_person(world, shop, "+593990000002")
    hers, theirs = rows_of(ana), rows_of(other)
    advice = "Combine the two people's rows in conversations/services/contacts/merging.py."
    try:
        with transaction() as changes:
            locked = access.lock_conversations([ana.id, other.id])
            merge(changes, locked[ana.id], locked[other.id])
    except IntegrityError as error:
        pytest.fail(f"A merge breaks a constraint ({error}). {advice}")
    for field, rows in rows_of(ana).items():
        # A many-to-many link that both had is kept once.
        if name_of(field) not in DROPPED_BY_A_MERGE and not field.model._meta.auto_created:
            assert rows >= hers[field] | theirs[field], (
                f"A merge loses rows of {name_of(field)}. {advice} "
                "If they are meant to go, give the reason in DROPPED_BY_A_MERGE."
            )
    assert {label.name for label in ana.labels.all()} == {"+593990000001", "+593990000002", "all"}


def test_an_export_reads_every_related_table(shop, ana):
    with CaptureQueriesContext(connection) as queries:
        write_export(person_search.by_conversation(shop.tenant.id, ana.id), io.BytesIO(), by=None)
    sql = " ".join(query["sql"] for query in queries)
    for field, _ in relations():
        assert name_of(field) in NOT_EXPORTED or f'"{field.model._meta.db_table}"' in sql, (
            f"A customer's export leaves out {name_of(field)}. Add its rows in "
            "conversations/services/privacy/export.py, or give the reason in NOT_EXPORTED."
        )


def test_erasure_deletes_every_related_row(shop, ana):
    before = rows_of(ana)
    erase(person_search.by_conversation(shop.tenant.id, ana.id), by=None)
    for field, rows in before.items():
        remains = field.model._base_manager.filter(pk__in=rows).exists()
        assert name_of(field) in KEPT_AFTER_ERASURE or not remains, (
            f"Erasing a customer leaves rows of {name_of(field)}. Use on_delete=CASCADE, delete them in "
            "conversations/services/privacy/erasure.py, or give the reason in KEPT_AFTER_ERASURE."
        )


@pytest.mark.django_db(transaction=True)
def test_a_backup_holds_every_related_row(ana):
    write_backup(file := io.BytesIO(), with_media=False)
    archive = ZipFile(file)
    for field, _ in relations():
        entry = f"tables/{field.model._meta.db_table}.jsonl"
        rows = archive.read(entry).splitlines() if entry in archive.namelist() else []
        assert len(rows) == field.model._base_manager.count(), (
            f"A backup leaves out rows of {name_of(field)}. See conversations/maintenance/tables.py."
        )
