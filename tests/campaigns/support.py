import io

import openpyxl
from django.core.files.uploadedfile import SimpleUploadedFile

from conversations import clock
from conversations.models import Campaign
from conversations.services.arguments import Arguments
from conversations.services.campaigns import drafts, results
from conversations.services.campaigns.feeder import feed_next_campaign


def upload(content, name="clientes.csv"):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


def draft(shop, content, template="seguimiento", **arguments):
    return drafts.create(shop.agent, upload(content), Arguments({"template": template, **arguments}))


def shown(campaign):
    return results.campaign_json(Campaign.objects.get(id=campaign.id))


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
