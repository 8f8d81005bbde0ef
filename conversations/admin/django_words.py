"""Django's own texts that our catalog translates again: its Spanish takes every noun as masculine."""

from django.utils.translation import gettext_noop

RETRANSLATED = (
    gettext_noop("Add %s"),
    gettext_noop("The {name} “{obj}” was added successfully."),
    gettext_noop("The {name} “{obj}” was changed successfully."),
    gettext_noop("The %(name)s “%(obj)s” was deleted successfully."),
    gettext_noop("Delete selected %(verbose_name_plural)s"),
    gettext_noop("Successfully deleted %(count)d %(items)s."),
)
