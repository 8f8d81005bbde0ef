import json
from typing import Any

from django.core.management.base import CommandParser

from conversations.management import base
from conversations.services.common import audit
from conversations.services.health.checks import callback_url
from conversations.services.numbers.connecting import connect_number
from conversations.whatsapp.webhooks import WEBHOOK_FIELDS


class Command(base.Command):
    help = (
        "Create or update a tenant and its number. Secrets come from WHATSAPP_ACCESS_TOKEN, "
        "WHATSAPP_APP_SECRET and WHATSAPP_VERIFY_TOKEN, else a prompt."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--tenant", required=True, metavar="SLUG")
        parser.add_argument("--phone-number-id", required=True, metavar="ID")
        parser.add_argument("--waba-id", required=True, metavar="ID")
        parser.add_argument(
            "--country",
            help="such as EC, for phones without +; at first, the number's",
        )
        parser.add_argument(
            "--time-zone", metavar="ZONE", help="such as America/Lima; at first, the country's"
        )
        parser.add_argument("--throughput", type=int, help="messages a second; 80 for a new number")

    def handle(self, *args: Any, **options: Any) -> None:
        account = connect_number(
            tenant_slug=options["tenant"],
            phone_number_id=options["phone_number_id"],
            waba_id=options["waba_id"],
            country=options["country"],
            time_zone=options["time_zone"],
            throughput=options["throughput"],
            access_token=base.read_secret("WHATSAPP_ACCESS_TOKEN", "Access token"),
            app_secret=base.read_secret("WHATSAPP_APP_SECRET", "App secret"),
            verify_token=base.read_secret("WHATSAPP_VERIFY_TOKEN", "Verify token (any words you choose)"),
        )
        audit.record(audit.Action.CONNECTED, tenant_id=account.tenant_id, by=None, target=account)
        templates = account.tenant.templates.filter(waba_id=account.waba_id).exclude(status="DELETED").count()
        path = account.app.webhook_path
        if country := account.tenant.country:
            self.stdout.write(f"Phones typed without + are read in {country}. --country changes that.")
        else:
            self.stdout.write("This number names no country, so phones need a + until you give --country.")
        self.stdout.write(
            f"Campaigns and reports use {account.tenant.time_zone} time. --time-zone changes that."
        )
        self.stdout.write(
            f"Connected {account} to {account.tenant.slug}, with {templates} templates.\n"
            "In your app at Meta, under WhatsApp > Configuration, enter:\n"
            f"  Callback URL:  {callback_url(account)}\n"
            "  Verify token:  the one that you gave here\n"
            f"  Subscribe to:  {', '.join(WEBHOOK_FIELDS)}\n"
            + json.dumps({"account_id": str(account.id), "webhook_path": path})
        )
