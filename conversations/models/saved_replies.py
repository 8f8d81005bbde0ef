from django.db import models
from django.utils.translation import gettext_lazy as _

from conversations.models.base import PublicModel
from conversations.models.tenants import Tenant


class SavedReply(PublicModel):
    """A text that staff insert by typing / and its shortcut."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="saved_replies", db_index=False)
    shortcut = models.SlugField(_("shortcut"), max_length=40, allow_unicode=True, db_index=False)
    text = models.TextField(
        _("text"), max_length=4096, help_text=_("{name} becomes the customer's first name.")
    )

    class Meta:
        verbose_name = _("saved reply")
        verbose_name_plural = _("saved replies")
        constraints = [models.UniqueConstraint(fields=["tenant", "shortcut"], name="one_saved_reply")]

    def __str__(self) -> str:
        return f"/{self.shortcut}"
