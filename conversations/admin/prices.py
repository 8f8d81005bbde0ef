from django import forms
from django.utils.translation import gettext_lazy as _

from conversations.admin.base import TenantAdmin, register
from conversations.models import PriceRate


class RateForm(forms.ModelForm[PriceRate]):
    class Meta:
        widgets = {"valid_from": forms.DateInput({"type": "date"}, format="%Y-%m-%d")}


@register(PriceRate)
class PriceRateAdmin(TenantAdmin[PriceRate]):
    purpose = _("What Meta charges you for a message. Reports estimate costs from these.")
    form = RateForm
    list_display = ("category", "calling_code", "price", "currency", "valid_from")
    ordering = ("-valid_from", "category", "calling_code")
