"""The template editor's fields. The rules are in whatsapp/template_drafts.py."""

from itertools import islice
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from conversations.models import WhatsAppAccount
from conversations.whatsapp.template_drafts import MAX_BUTTONS, Button, Draft, problems

MAX_TYPED = 5000  # Well past every limit, so that the rules get to say by how much
MAX_VARIABLES = 200  # More than fit in a message
ROWS = range(1, MAX_BUTTONS + 1)
CATEGORIES = {"UTILITY": _("Utility"), "MARKETING": _("Marketing"), "AUTHENTICATION": _("Authentication")}
HEADERS = {
    "": _("No header"),
    "TEXT": _("Text"),
    "IMAGE": _("Image"),
    "VIDEO": _("Video"),
    "DOCUMENT": _("Document"),
}
BUTTONS = {
    "": _("Add a button…"),
    "QUICK_REPLY": _("Quick reply"),
    "URL": _("Link"),
    "PHONE_NUMBER": _("Call"),
    "COPY_CODE": _("Copy a code"),
}


def _text(label: Any, **options: Any) -> forms.CharField:
    return forms.CharField(label=label, required=False, max_length=MAX_TYPED, **options)


class TemplateForm(forms.Form):
    account = forms.ModelChoiceField(WhatsAppAccount.objects.none(), label=_("Number"), empty_label=None)
    name = _text(_("Name"), help_text=_("Such as pedido_listo. Customers do not see it."))
    language = forms.RegexField(
        r"\A[a-z]{2,3}(_[A-Z]{2})?\Z",
        label=_("Language"),
        initial="es",
        widget=forms.TextInput({"list": "languages"}),
        error_messages={"invalid": _("Write Meta's code for it, such as es, es_MX or pt_BR.")},
    )
    category = forms.ChoiceField(
        label=_("Category"),
        choices=CATEGORIES,
        help_text=_("Utility is about something that the customer asked for. Meta may change your choice."),
    )
    header_format = forms.ChoiceField(label=_("Header"), choices=HEADERS, required=False)
    header = _text(_("Header text"))
    file = forms.FileField(
        label=_("Sample file"), required=False, help_text=_("For Meta's review. Each message brings its own.")
    )
    body = _text(
        _("Message"),
        widget=forms.Textarea({"rows": 6}),
        help_text=_("Write {{1}} or {{first_name}} for what changes. *bold* and _italic_ work."),
    )
    footer = _text(_("Footer"))

    def __init__(
        self, data: Any, files: Any = None, *, accounts: Any = None, start: Draft | None = None
    ) -> None:
        """Give `accounts` for a new template, or `start` to edit one."""
        super().__init__(data, files, initial=_as_fields(start) if start else None)
        if start:
            del self.fields["account"]
            self.fields["name"].disabled = self.fields["language"].disabled = True
        else:
            self.fields["account"].queryset = accounts  # type: ignore[attr-defined]
        for row in ROWS:
            self.fields |= {
                f"button{row}_kind": forms.ChoiceField(label=_("Button"), choices=BUTTONS, required=False),
                f"button{row}_label": _text(_("Button text")),
                f"button{row}_value": _text(_("Link, phone or sample code")),
            }
        self.variables = dict(islice(self._read({}).variables.items(), MAX_VARIABLES))
        for key, (part, name) in self.variables.items():
            where = {"header": _("Header"), "body": _("Message")}.get(part, _("Link"))
            self.fields[f"example_{key}"] = _text(f"{where} · {{{{{name}}}}}")
        self.draft = self._read({key: self._typed(f"example_{key}") for key in self.variables})

    def _typed(self, name: str) -> str:
        """Whatever is there, valid or not, as the preview follows every keystroke."""
        return str(self[name].value() or "")[:MAX_TYPED].replace("\r\n", "\n").strip()

    def _read(self, examples: dict[str, str]) -> Draft:
        buttons = {
            row: Button(kind, self._typed(f"button{row}_label"), self._typed(f"button{row}_value"))
            for row in ROWS
            if (kind := self._typed(f"button{row}_kind")) and kind in BUTTONS
        }
        texts = ("name", "language", "category", "header_format", "header", "body", "footer")
        return Draft(**{name: self._typed(name) for name in texts}, buttons=buttons, examples=examples)

    def clean(self) -> None:
        for name, words in problems(self.draft):
            self.add_error(name if name in self.fields else None, words)

    def button_rows(self) -> list[list[forms.BoundField]]:
        return [[self[f"button{row}_{name}"] for name in ("kind", "label", "value")] for row in ROWS]

    def example_fields(self) -> list[forms.BoundField]:
        return [self[f"example_{key}"] for key in self.variables]

    def variable_keys(self) -> str:
        return " ".join(self.variables)


def _as_fields(draft: Draft) -> dict[str, Any]:
    return {
        **vars(draft),
        **{f"example_{key}": value for key, value in draft.examples.items()},
        **{f"button{row}_{k}": v for row, button in draft.buttons.items() for k, v in vars(button).items()},
    }
