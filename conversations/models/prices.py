from django.core.validators import MinValueValidator, RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from conversations.models.base import PublicModel
from conversations.models.tenants import Tenant


class PriceRate(PublicModel):
    """What Meta charges for a message, as an admin entered it. Reports show no other money."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+", db_index=False)
    category = models.SlugField(
        _("category"),
        db_index=False,
        help_text=_("As Meta's receipts name it: marketing, utility, authentication, service…"),
    )
    calling_code = models.CharField(
        _("calling code"),
        max_length=4,
        blank=True,
        validators=[RegexValidator(r"^[1-9][0-9]*\Z", _("Digits only, with no +."))],
        help_text=_("How the customers' phones start, such as 593. Empty for all other countries."),
    )
    price = models.DecimalField(
        _("price of a message"), max_digits=12, decimal_places=6, validators=[MinValueValidator(0)]
    )
    currency = models.CharField(
        _("currency"),
        max_length=3,
        default="USD",
        validators=[RegexValidator(r"^[A-Z]{3}\Z", _("Three capital letters, such as USD."))],
    )
    valid_from = models.DateField(_("valid from"), help_text=_("It holds until a later rate replaces it."))

    class Meta:
        verbose_name = _("price rate")
        verbose_name_plural = _("price rates")
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "category", "calling_code", "valid_from"], name="one_rate"
            )
        ]

    def __str__(self) -> str:
        return f"{self.category} {self.price} {self.currency}"
