from conversations.admin.base import TenantAdmin, register
from conversations.models import PriceRate


@register(PriceRate)
class PriceRateAdmin(TenantAdmin[PriceRate]):
    list_display = ("category", "calling_code", "price", "currency", "valid_from")
    ordering = ("-valid_from", "category", "calling_code")
