"""Walks every registered model as another tenant's admin."""

import re
from datetime import date

import pytest
from django.apps import apps
from django.db import connection
from django.db.transaction import atomic, set_rollback
from django.test import RequestFactory
from django.test.utils import CaptureQueriesContext
from django.utils.html import strip_tags

from conversations import clock, models
from conversations.admin.base import OperatorAdmin, TenantAdmin
from conversations.admin.site import site
from conversations.services.auth.api_keys import issue_key
from conversations.services.auth.invitations import invite
from conversations.services.common import audit
from conversations.services.events.endpoints import register_endpoint
from tests.support.admin import AdminClient, Tab, admin_url

PAGES = site._registry
THEIRS = "zzsecret"


def furnish(shop, mark, n=0):
    """A row of every registered model, which shows `mark` wherever it is listed."""
    tenant, word = shop.tenant, f"{mark}{n}"
    models.Tenant.objects.filter(id=tenant.id).update(name=mark)
    models.WhatsAppAccount.objects.filter(id=shop.account.id).update(verified_name=mark)
    user = shop.add_staff(email=f"{word}@example.com").user
    endpoint = register_endpoint(shop.agent, url=f"https://{word}.example.com/")
    event = models.Event.objects.create(tenant=tenant, type="message.received", sequence=0)
    audit.record("added", tenant_id=tenant.id, by=user)

    def create(model, **fields):
        return model.objects.create(tenant=tenant, **fields)

    rows = [
        *(tenant, shop.account, shop.account.app, user, user.memberships.get(), endpoint),
        models.AuditEntry.objects.latest("id"),
        issue_key(tenant, name=word)[0],
        shop.write(name=word, phone=f"+59399000010{n}").customer,
        models.EventDelivery.objects.create(endpoint=endpoint, event=event, expires_at=clock.now()),
        invite(tenant, email=f"{word}.invited@example.com", role="staff", by=user),
        create(models.Label, name=word),
        create(models.SavedReply, shortcut=word, text=word),
        create(models.Template, name=word, language="es", status="APPROVED", waba_id=shop.account.waba_id),
        create(
            models.UnappliedWebhook, app=shop.account.app, body=b"{}", reason=word, received_at=clock.now()
        ),
        create(models.PriceRate, category="utility", price=1, valid_from=date(2026, 1, n + 1)),
    ]
    by_model = {type(row): row for row in rows}
    assert set(PAGES) <= set(by_model), "Give every registered model a row here."
    return {model: by_model[model] for model in PAGES}


@pytest.fixture
def ours(shop):
    return furnish(shop, "ourown")


@pytest.fixture
def theirs(other_shop):
    return furnish(other_shop, THEIRS)


def everything():
    tables = set(apps.get_app_config("conversations").get_models()) - {models.CacheEntry}
    return {table: list(table.objects.order_by("pk").values_list()) for table in tables}


def row_urls(model, row):
    patterns = [url for url in PAGES[model].get_urls() if url.name and "object_id" in str(url.pattern)]
    prefix = f"conversations_{model._meta.model_name}_"
    return [admin_url(model, url.name.removeprefix(prefix), row) for url in patterns]


def assert_hides(answer, theirs):
    assert answer.status_code < 500
    assert THEIRS not in answer.text
    assert str(theirs[models.Tenant].id) not in answer.text


def test_every_page_is_built_on_the_scoped_class():
    assert all(isinstance(page, TenantAdmin) for page in PAGES.values())


def test_lists_searches_filters_and_forms_show_only_our_rows(admin, operator, world, ours, theirs):
    # With a second tenant of their own, an admin is also offered the tenant filter and field.
    models.Membership.objects.create(tenant=world.add_shop().tenant, user=admin.user, role="admin")
    # Being staff elsewhere gives no admin's view there.
    models.Membership.objects.create(tenant=theirs[models.Tenant], user=admin.user, role="supervisor")
    assert_hides(admin.get("/admin/"), theirs)
    for model, page in PAGES.items():
        url = admin_url(model)
        assert theirs[model] in operator.get(url).context["cl"].result_list
        if isinstance(page, OperatorAdmin):
            assert admin.get(url).status_code == 403
            continue
        listed = admin.get(url)
        assert ours[model] in listed.context["cl"].result_list
        assert theirs[model] not in listed.context["cl"].result_list
        assert_hides(listed, theirs)
        assert_hides(admin.get(admin_url(model, "add")), theirs)
        assert_hides(admin.get(admin_url(model, "change", ours[model])), theirs)
        for query in (
            {"q": THEIRS},
            {"tenant": theirs[models.Tenant].slug},
            {"to": theirs[models.EventEndpoint].id},
            {"about": f"{model._meta.model_name}:{theirs[model].pk}"},
        ):
            answer = admin.get(url, query)
            assert answer.status_code in (302, 400) or theirs[model] not in answer.context["cl"].result_list


def test_their_rows_answer_as_if_they_did_not_exist(admin, ours, theirs):
    before = everything()
    for model, row in theirs.items():
        missing = 10**9 if isinstance(row.pk, int) else clock.new_id()
        for url, nowhere in zip(row_urls(model, row), row_urls(model, missing), strict=True):
            for ask in (admin.get, admin.post):
                answer, expected = ask(url, {"post": "yes"}), ask(nowhere, {"post": "yes"})
                assert answer.status_code in (302, 403, 404), url
                assert (answer.status_code, answer.get("Location")) == (
                    expected.status_code,
                    expected.get("Location"),
                )
    assert everything() == before


def test_actions_pass_over_their_rows(admin, ours, theirs):
    before, tried = everything(), 0
    request = RequestFactory().get("/")
    request.user = admin.user
    for model, page in PAGES.items():
        for action in page.get_actions(request):
            chosen = {"action": action, "_selected_action": theirs[model].pk, "post": "yes"}
            assert_hides(admin.post(admin_url(model), chosen, follow=True), theirs)
            tried += 1
    assert tried >= 5
    assert everything() == before


def test_autocomplete_offers_only_our_rows(admin, ours, theirs):
    offered = ""
    for model in apps.get_app_config("conversations").get_models():
        for field in model._meta.fields:
            if field.related_model in PAGES:
                query = {
                    "app_label": "conversations",
                    "model_name": model._meta.model_name,
                    "field_name": field.name,
                }
                answer = admin.get("/admin/autocomplete/", query)
                assert_hides(answer, theirs)
                offered += answer.text
    assert "ourown" in offered


def test_no_form_takes_their_tenant_number_or_app(admin, ours, theirs):
    chosen = {"tenant": models.Tenant, "account": models.WhatsAppAccount, "app": models.MetaApp}
    data, refused = {name: theirs[model].pk for name, model in chosen.items()}, 0
    for model in PAGES:
        answer = admin.add(model, **data)
        if answer.status_code != 403:
            form = (
                answer.context["adminform"].form if "adminform" in answer.context else answer.context["form"]
            )
            for name in set(chosen) & set(form.fields):
                assert form.has_error(name, "invalid_choice"), (model, name)
                refused += 1
    assert refused >= 8


def test_a_row_never_moves_to_another_tenant(operator, ours, theirs):
    label = ours[models.Label]
    assert operator.do(label, "change", tenant=theirs[models.Tenant].id, name="moved").status_code == 302
    label.refresh_from_db()
    assert (label.name, label.tenant) == ("moved", ours[models.Tenant])


@pytest.mark.once
@pytest.mark.parametrize("role", ["staff", "supervisor"])
def test_other_roles_open_no_page(shop, ours, role):
    client = AdminClient(shop.add_staff(role).user)
    for model, row in ours.items():
        for url in (admin_url(model), admin_url(model, "add"), *row_urls(model, row)):
            assert client.post(url)["Location"].startswith("/admin/login/")
    assert client.get("/admin/", follow=True).status_code == 403


@pytest.mark.once
def test_every_page_opens_with_no_secret_and_nothing_inline(shop, operator, ours):
    secrets = (shop.account.access_token, shop.account.app.secret, shop.account.app.verify_token, shop.key)
    for model, row in ours.items():
        for url in (admin_url(model), admin_url(model, "add"), *row_urls(model, row)):
            answer = operator.get(url, follow=True)
            assert answer.status_code in (200, 403, 405), url
            assert not any(secret in answer.text for secret in (*secrets, "whsec_", "gAAAA", "md5$")), url
            assert not re.search(r"<style|\sstyle=|<script(?![^>]*\bsrc=)", answer.text), url


@pytest.mark.once
def test_every_form_carries_a_snapshot_that_an_unchanged_row_matches(operator, ours):
    forms = 0
    for model, row in ours.items():
        for url in (admin_url(model, "add"), *row_urls(model, row)):
            tab = Tab(operator, url, operator.get(url))
            if "csrfmiddlewaretoken" in tab.values:
                assert tab.values["snapshot"][0], url
                with atomic():
                    assert not tab.send().is_refused_as_stale, url
                    set_rollback(True)
                forms += 1
    assert forms >= 40


@pytest.mark.parametrize("query", ["digest__startswith=a", "tenant__slug=a", "status=%00", "q=%00"])
def test_lists_refuse_look_ups_that_they_do_not_offer(admin, query):
    for model in (models.ApiKey, models.Template):
        assert admin.get(f"{admin_url(model)}?{query}").status_code == 400


def test_a_customers_page_offers_export_and_erasure(admin, shop):
    customer = shop.write().customer
    page = admin.read(customer)
    assert all(admin_url(models.Customer, name, customer) in page for name in ("export", "erase"))


def test_a_malformed_id_is_refused(admin):
    for model in (models.Label, models.UnappliedWebhook):
        chosen = {"action": "delete_selected", "_selected_action": "x"}
        assert admin.post(admin_url(model), chosen).status_code == 400
        assert admin.get(admin_url(model, "change", "x")).status_code == 302


def test_a_lists_queries_do_not_grow_with_its_rows(shop, operator, ours):
    def counts():
        found = {}
        for model in PAGES:
            with CaptureQueriesContext(connection) as queries:
                operator.get(admin_url(model))
            found[model] = len(queries)
        return found

    few = counts()
    furnish(shop, "more", 1)
    assert counts() == few
    assert max(few.values()) <= 9


@pytest.mark.once
def test_english_pages_say_company(operator, ours):
    for model, row in ours.items():
        for url in (admin_url(model), admin_url(model, "add"), *row_urls(model, row)):
            text = strip_tags(operator.get(url).text)
            assert not re.findall(r"(?i).*\btenants?\b(?!-).*", text), url
