"""Declares an API operation. Its method's annotations say what it takes and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from conversations.services.common.inputs import Input
from conversations.services.common.schemas import json_schema

Method = TypeVar("Method", bound=Callable[..., Any])


@dataclass(frozen=True)
class Nothing(Input):
    """Stands for a query or a body that takes no field."""


@dataclass
class Operation:
    summary: str
    status: int
    query: Any  # This and the body are subclasses of Input.
    body: Any
    answer: Any
    example: dict[str, Any] | None = None
    more_responses: dict[Any, Any] = field(default_factory=dict)

    @cached_property
    def takes_file(self) -> bool:
        return "file" in json_schema(self.body)["properties"]

    @cached_property
    def is_idempotent(self) -> bool:
        return "idempotency_key" in json_schema(self.body)["properties"]


def operation(summary: str, status: int = 200, **documentation: Any) -> Callable[[Method], Method]:
    """The keywords are `example`, a body for the reference page, and `more_responses`, such as a CSV."""

    def declare(method: Any) -> Any:
        types = get_type_hints(method)
        query, body = types.get("query", Nothing), types.get("body", Nothing)
        method.operation = Operation(summary, status, query, body, types["return"], **documentation)
        return method

    return declare
