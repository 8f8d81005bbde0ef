# Each module registers its models.
from conversations.admin import (  # noqa: F401
    accounts,
    api_keys,
    audit,
    prices,
    templates,
    tenants,
)
