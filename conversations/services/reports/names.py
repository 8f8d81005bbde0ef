from collections.abc import Iterable
from typing import Any

from conversations.models import ApiKey, Campaign, Template


def names_of(model: type[ApiKey | Campaign | Template], ids: Iterable[Any]) -> dict[Any, str]:
    return {row.id: str(row) for row in model._default_manager.filter(id__in=set(ids) - {None})}
