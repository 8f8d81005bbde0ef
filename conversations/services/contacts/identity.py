"""Decides whose conversation a phone or user id belongs to.

Evidence is weighed by Meta's timestamps, so that webhooks give the same result in any order.
Only the process that applies webhooks, of which one runs at a time, changes an identity.
"""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from uuid import UUID

from django.db import models

from conversations import clock
from conversations.db.changes import Changes
from conversations.db.prepared import Prepared, Slot
from conversations.models import Conversation, Customer, CustomerAlias, MarketingConsent, WhatsAppAccount
from conversations.services.common.phones import phone_key, search_spellings
from conversations.services.contacts import consent, merging
from conversations.services.threads import access
from conversations.text import fold
from conversations.whatsapp.incoming import Person

_accounts = Slot("accounts", models.UUIDField)
_holders = Prepared(
    lambda: Conversation.objects.filter(
        customer__phone_key__any=Slot("keys"), customer__account__any=_accounts
    ).values_list("id")
)
_aliases = Prepared(lambda: CustomerAlias.objects.filter(value__any=Slot("values"), account__any=_accounts))


class Directory:
    """The conversations of a batch of people, locked, with those of `also_lock`."""

    def __init__(
        self,
        changes: Changes,
        people: Iterable[tuple[WhatsAppAccount, Person]],
        also_lock: Collection[UUID] = (),
    ) -> None:
        self._changes = changes
        accounts, keys, user_ids = set(), set(), set()
        for account, person in people:
            accounts.add(account.id)
            if person.phone:
                keys.add(phone_key(person.phone))
            if person.user_id:
                user_ids.add(person.user_id)
        aliases = _aliases.objects(values=keys | user_ids, accounts=accounts)
        holders = _holders.column(keys=keys, accounts=accounts)
        self.locked = access.lock_conversations({*holders, *(a.conversation_id for a in aliases), *also_lock})
        self._aliases = {(a.account_id, a.value): a for a in aliases if a.conversation_id in self.locked}
        self._by_phone = {
            (c.account_id, c.customer.phone_key): c for c in self.locked.values() if c.customer.phone
        }
        self._merged: dict[UUID, Conversation] = {}

    def current(self, conversation: Conversation) -> Conversation:
        """The conversation that this one has become, if it was merged during the batch."""
        while conversation.id in self._merged:
            conversation = self._merged[conversation.id]
        return conversation

    def survivors(self) -> set[Conversation]:
        """Those that have taken in another conversation during the batch."""
        return {self.current(conversation) for conversation in self._merged.values()}

    def holder(self, account: WhatsAppAccount, phone: str) -> Conversation | None:
        return self._by_phone.get((account.id, phone_key(phone)))

    def for_phone(self, account: WhatsAppAccount, phone: str) -> Conversation:
        """For a phone that we write to, which is no evidence of who holds it."""
        conversation = self.holder(account, phone)
        if conversation is None:
            conversation = self._create(account)
            self._set_phone(conversation, phone)
        return conversation

    def see(self, account: WhatsAppAccount, person: Person, at: datetime) -> Conversation:
        """Meta said that at this time the person had this phone and user id."""
        holder = self.holder(account, person.phone) if person.phone else None
        former = self._aliases.get((account.id, phone_key(person.phone))) if person.phone else None
        given_up_at = former.retired_at if former else None
        if person.user_id:
            conversation = self._by_user_id(account, person, holder, at, given_up_at)
        elif former and given_up_at and (at < given_up_at or (at == given_up_at and not holder)):
            conversation = self.locked[former.conversation_id]
        else:
            conversation = holder or self._create(account)
            self._confirm_phone(conversation, person, at)
        customer = conversation.customer
        if (person.name or person.username) and (not customer.name_seen_at or at >= customer.name_seen_at):
            if (person.name, person.username) != (customer.name, customer.username):
                search = fold(f"{person.name} {person.username}")
                self._changes.set(customer, name=person.name, username=person.username, name_search=search)
            self._changes.set(customer, name_seen_at=at)
        return conversation

    def change(self, account: WhatsAppAccount, before: Person, after: Person, at: datetime) -> Conversation:
        """Meta's notice that one person has a new phone or user id."""
        old = self.see(account, before, at - timedelta(seconds=1))
        if old is self._known(account, after):
            self._retire(old, before.user_id, at)
            return old
        choice = consent.Consents([old.customer]).latest(old.customer)
        # A new user id comes of a new phone, so the old phone is someone else's now, or will be.
        self._retire(old, old.customer.user_id, at)
        self._retire(old, old.customer.phone_key, at)
        if choice and after.phone:  # The merge below stores it again, under the new phone.
            self._forget_consent(old.customer.tenant_id, old.customer.phone_key)
        self._changes.set(old.customer, user_id=None)
        self._set_phone(old, None)
        new = self.see(account, after, at)
        return old if new is old else self._merge(old, new, choice)

    def _known(self, account: WhatsAppAccount, person: Person) -> Conversation | None:
        if person.user_id:
            alias = self._aliases.get((account.id, person.user_id))
            return self.locked[alias.conversation_id] if alias else None
        return self.holder(account, person.phone or "")

    def _by_user_id(
        self,
        account: WhatsAppAccount,
        person: Person,
        holder: Conversation | None,
        at: datetime,
        given_up_at: datetime | None,
    ) -> Conversation:
        alias = self._aliases.get((account.id, person.user_id or ""))
        known = self.locked[alias.conversation_id] if alias else None
        if (
            known
            and alias
            and (alias.retired_at or not person.phone or _after(known.customer.phone_seen_at, at))
        ):
            return known  # It says nothing new about the phone.
        if _after(given_up_at, at):
            return known or self._create(account, person.user_id)  # The phone has moved on since.
        if holder and not holder.customer.user_id:
            conversation = self._merge(holder, known) if known else self._give_user_id(holder, person.user_id)
        else:
            conversation = known or self._create(account, person.user_id)
            if holder and holder is not conversation:
                seen_at = holder.customer.phone_seen_at
                if _after(seen_at, at) or (known and seen_at == at):
                    return conversation
                self._take_phone_from(holder, at)
        self._confirm_phone(conversation, person, at)
        return conversation

    def _confirm_phone(self, conversation: Conversation, person: Person, at: datetime) -> None:
        customer = conversation.customer
        if person.phone and not _after(customer.phone_seen_at, at):
            was_withheld = not customer.phone and not customer._state.adding
            if customer.phone_key != phone_key(person.phone):
                self._retire(conversation, customer.phone_key, at)
            self._set_phone(conversation, person.phone)
            self._changes.set(customer, phone_seen_at=at)
            if was_withheld and (choice := consent.Consents([customer]).latest(customer)):
                # The tenant's other numbers may know them only by phone.
                consent.store(customer, opted_out=choice.opted_out, at=choice.changed_at)

    def _take_phone_from(self, holder: Conversation, at: datetime) -> None:
        """The phone has a new owner. The earlier one keeps their thread and their consent."""
        customer, key = holder.customer, holder.customer.phone_key
        choice = consent.Consents([customer]).latest(customer)
        self._retire(holder, key, at)
        self._set_phone(holder, None)
        if choice:
            consent.store(customer, opted_out=choice.opted_out, at=choice.changed_at)
            self._forget_consent(customer.tenant_id, key)

    def _forget_consent(self, tenant_id: UUID, key: str | None) -> None:
        """A phone's next owner has made no choice."""
        MarketingConsent.objects.filter(tenant_id=tenant_id, address=key or "").delete()

    def _set_phone(self, conversation: Conversation, phone: str | None) -> None:
        customer = conversation.customer
        if phone == customer.phone:
            return
        had_one = self._by_phone.pop((conversation.account_id, customer.phone_key), None)
        key = phone_key(phone) if phone else None
        search = search_spellings(phone) if phone else ""
        self._changes.set(customer, phone=phone, phone_key=key, phone_search=search)
        if key:
            self._by_phone[conversation.account_id, key] = conversation
        if had_one:
            self._changes.flush()  # Frees the unique key before someone else takes it

    def _create(self, account: WhatsAppAccount, user_id: str | None = None) -> Conversation:
        owner = {"tenant_id": account.tenant_id, "account_id": account.id}
        customer = self._changes.add(Customer(**owner))
        conversation = Conversation(**owner, customer=customer, updated_at=clock.whole_second(clock.now()))
        self.locked[conversation.id] = self._changes.add(conversation)
        return self._give_user_id(conversation, user_id)

    def _give_user_id(self, conversation: Conversation, user_id: str | None) -> Conversation:
        if user_id:
            self._changes.set(conversation.customer, user_id=user_id)
            alias = CustomerAlias(
                account_id=conversation.account_id, conversation_id=conversation.id, value=user_id
            )
            self._aliases[conversation.account_id, user_id] = self._changes.add(alias)
        return conversation

    def _retire(self, conversation: Conversation, value: str | None, at: datetime) -> None:
        if value:
            self._changes.flush()
            self._aliases[conversation.account_id, value], _ = CustomerAlias.objects.update_or_create(
                account_id=conversation.account_id,
                value=value,
                defaults={"conversation_id": conversation.id, "retired_at": at},
            )

    def _merge(
        self, old: Conversation, new: Conversation, choice: MarketingConsent | None = None
    ) -> Conversation:
        """One person, whose current user id and phone are `new`'s. The older conversation remains."""
        consents = consent.Consents([old.customer, new.customer])
        choices = list(filter(None, (choice, consents.latest(old.customer), consents.latest(new.customer))))
        with_phone = new.customer if new.customer.phone else old.customer
        phone, seen_at, user_id = with_phone.phone, with_phone.phone_seen_at, new.customer.user_id
        kept, gone = sorted((old, new), key=lambda conversation: conversation.id)
        self._set_phone(gone, None)
        merging.merge(self._changes, kept, gone)
        self._set_phone(kept, phone)
        self._changes.set(kept.customer, user_id=user_id, phone_seen_at=seen_at)
        if choices:
            opted_out = any(row.opted_out for row in choices)
            consent.store(kept.customer, opted_out=opted_out, at=max(row.changed_at for row in choices))
        for alias in self._aliases.values():
            if alias.conversation_id == gone.id:
                alias.conversation_id = kept.id
        self._merged[gone.id] = kept
        del self.locked[gone.id]
        return kept


def _after(moment: datetime | None, other: datetime) -> bool:
    return moment is not None and moment > other
