from conversations.admin.base import TenantAdmin, register
from conversations.models import Tenant


@register(Tenant)
class TenantSettingsAdmin(TenantAdmin[Tenant]):
    tenant_path = "id"
    allows = ()
