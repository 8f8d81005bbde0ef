import io
from collections import Counter

import openpyxl
import pytest
import xlwt
from django.core.files.uploadedfile import SimpleUploadedFile

from conversations import clock
from conversations.models import Campaign, WhatsAppAccount
from conversations.services.campaigns import controls, drafts, representations
from conversations.services.campaigns.feeder import feed_next_campaign
from conversations.services.common.refusals import Refusal


def upload(content, name="clientes.csv"):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


def draft(shop, content, template="seguimiento", **arguments):
    return drafts.create(
        shop.agent, drafts.NewCampaign.parse({"file": upload(content), "template": template, **arguments})
    )


def started(shop, count, template="seguimiento", first=1):
    return controls.start(shop.agent, draft(shop, people(count, first), template).id)


def reached(shop):
    return Counter(body["to"][-2:] for body in shop.delivered())


def set_number(shop, **fields):
    WhatsAppAccount.objects.filter(id=shop.account.id).update(**fields)


def set_wording(shop, text, name="seguimiento"):
    shop.set_templates({"name": name, "language": "es", "components": [{"type": "BODY", "text": text}]})


def values_sent(shop):
    return [[p["text"] for p in body["template"]["components"][0]["parameters"]] for body in shop.delivered()]


def shown(campaign):
    return representations.campaign_json(Campaign.objects.get(id=campaign.id))


def recipients(campaign):
    return [(row["to"], *row["parameters"]) for row in shown(campaign)["preview"]]


def rejected(campaign):
    return {row["row"]: row["reason"] for row in shown(campaign)["rejected"]}


def progress(campaign):
    return {status: count for status, count in shown(campaign)["progress"].items() if count}


def people(count, first=1):
    return "nombre,celular\n" + "".join(f"Cliente {n},099{n:07}\n" for n in range(first, first + count))


def workbook(rows, prepare=None):
    """A cell is a value, or a value and its format."""
    book = openpyxl.Workbook()
    for number, row in enumerate(rows, start=1):
        for column, given in enumerate(row, start=1):
            value, code = given if isinstance(given, tuple) else (given, None)
            cell = book.active.cell(number, column, value)
            cell.number_format = code or cell.number_format
    if prepare:
        prepare(book)
    book.save(file := io.BytesIO())
    return file.getvalue()


def old_workbook(rows, prepare=None):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Hoja1")
    for number, row in enumerate(rows):
        for column, (value, code) in enumerate(
            cell if isinstance(cell, tuple) else (cell, "General") for cell in row
        ):
            sheet.write(number, column, value, xlwt.easyxf(num_format_str=code))
    if prepare:
        prepare(sheet)
    book.save(file := io.BytesIO())
    return file.getvalue()


def refusal_of(shop, content, **arguments):
    with pytest.raises(Refusal) as caught:
        draft(shop, content, **arguments)
    return caught.value


def feed():
    """One look at every campaign that is under way, without waiting for its next turn."""
    Campaign.objects.filter(status="running").update(look_at=clock.now())
    while feed_next_campaign():
        pass


def run(world):
    """Until no campaign can get any further."""
    while True:
        before = world.meta.log_count()["total"]
        feed()
        world.work()
        if world.meta.log_count()["total"] == before:
            return feed()
