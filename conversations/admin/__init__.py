# Each module registers its models.
from conversations.admin import (  # noqa: F401
    accounts,
    api_keys,
    audit,
    customers,
    events,
    inbox,
    invitations,
    members,
    meta_apps,
    prices,
    sign_in_accounts,
    templates,
    tenants,
    webhooks,
)
