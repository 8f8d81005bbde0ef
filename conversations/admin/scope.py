"""Which tenants the person behind a request administers."""

from typing import TypeVar, cast
from uuid import UUID

from django.db.models import Model, QuerySet
from django.http import HttpRequest

from conversations.models import Tenant, User

M = TypeVar("M", bound=Model)


def user_of(request: HttpRequest) -> User:
    return cast(User, request.user)


def within_reach(request: HttpRequest, rows: QuerySet[M], tenant_path: str = "tenant") -> QuerySet[M]:
    user = user_of(request)
    return rows if user.is_superuser else rows.filter(**{f"{tenant_path}__in": user.administered_tenant_ids})


def any_out_of_reach(request: HttpRequest, rows: QuerySet[M]) -> bool:
    user = user_of(request)
    return not user.is_superuser and rows.exclude(tenant__in=user.administered_tenant_ids).exists()


def tenants_of(request: HttpRequest) -> QuerySet[Tenant]:
    return within_reach(request, Tenant.objects.order_by("name"), "id")


def sees_several_tenants(request: HttpRequest) -> bool:
    return user_of(request).is_superuser or len(user_of(request).administered_tenant_ids) > 1


def changed_tenant_ids(request: HttpRequest) -> set[UUID]:
    """Those in whose audit trail this request has written so far."""
    return vars(request).setdefault("changed_tenant_ids", set())
