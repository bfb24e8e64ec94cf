"""Markup in any row stays text on every page, in the admin and in email.

Columns are found from the models and pages from the URL configuration, so a new one is covered.
"""

import json
import re
from decimal import Decimal
from email import message_from_bytes, policy
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import quote

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.db import models
from django.template.loader import get_template
from django.urls import get_resolver, reverse

from agents.kernel import events as e
from agents.kernel.messages import Chart, Context, Series
from agents.kernel.pauses import Change
from agents.models import ModelCall, RunEvent
from agents.prompts.blocks import save_block
from agents.runs import transitions
from memory.consolidation.runner import consolidate
from memory.files.uploads import Upload
from memory.models import Memory
from memory.reminders import fire_event
from store_copilot.importing.jobs import find_job, import_file, upload_file
from store_copilot.stock.catalogue import add_product
from tenants.keys import create_key
from tenants.models import AuditEntry, Tenant
from tenants.scope import scoped
from tests.agents.inbox.reminding import remind
from tests.agents.pages.members import Member, calling, pausing, reply
from tests.memory.api.conftest import Caller
from tests.support.jobs import perform_due, perform_job
from tests.support.routes import Victim, routes_of
from tests.support.waiting import wait_until

MARKUP = "\"' onx </textarea><evil>"
NO_PAGES = ("/api/v1/", "/mcp")
# These are read as codes, or looked up by. The fixture plants those that a person chooses.
CODES = re.compile(
    r"digest|token|timezone|repeat|local_start|type|media_type|data|slug|sku_key|sealed_dsn"
    r"|external_id|outcome|sku|idempotency_key"
)
# A sweep that met none of its markup would prove nothing.
MUST_BE_SHOWN = {
    *("Tenant.name", "ApiKey.name", "Memory.content", "Memory.label", "SkillVersion.name"),
    *("SkillVersion.steps", "Playbook.definition", "Performance.name", "Document.title"),
    *("Conversation.title", "PromptBlock.text", "RunEvent.data", "Link.relation", "Change.reason"),
    *("Product.name", "Product.category", "Product.supplier", "ImportJob.name", "Delivery.report"),
    *("Product.sku", "ImportJob.sample", "ImportJob.layout", "Person.external_id"),
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.is_broken = "", "<evil" in html
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.is_broken |= any(name == "onx" for name, _ in attrs)
        self.text += "".join(f" {value}" for _, value in attrs)

    def handle_data(self, data):
        self.text += f" {data}"


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="store")


@pytest.fixture
def victim(owner, tenant):
    """With a turn of every part, today's sales, waiting imports, a delivery and a report."""
    victim = Victim(owner)
    scope, word, fact = victim.scope, victim.private, victim.memories[0]
    series = (Series(name=word, values=(1,)),) * 2
    chart = Chart(kind="bar", title=word, labels=(word,), series=series)
    changes = (Change(label=word, before=word, after=word),)
    events = [
        e.ContextEvent(context=(Context(kind="memory", text="", ref=str(fact)),)),
        e.CompactionEvent(kept_turns=1, summary=word),
        *calling(word, **{word: word}),
        e.ToolResultEvent(tool_call_id="c", tool_name=word, result=word, display=word, chart=chart),
        *reply(word, thinking=word),
    ]
    runs = [
        victim.past_run(word, events, lambda run: transitions.fail(run, "broke", word)),
        victim.past_run(word, pausing("question", word, options=(word,)), transitions.pause),
        victim.past_run(word, pausing("approval", word, changes=changes), transitions.pause),
    ]
    victim.ids["conversation_id"] += [run.conversation_id for run in runs]
    today = tenant.today()
    sales = f"Date,SKU,Price,Location\n{today} 00:00:01,SKU-1,1,{word}\n{word},SKU-1,1,"
    victim.ids["import_id"].append(import_file(scope, content=sales.encode(), name="a.csv")[1].pk)
    add_product(scope, name="Tea", sku=f"Product.sku{MARKUP}", price=Decimal(1), reorder_level=5)
    victim.ids["sku"].append(quote(f"Product.sku{MARKUP}"))
    for heading in ("Product", f"ImportJob.layout{MARKUP}"):  # A preview, and a question.
        content = f"Date,{heading},Price\n{today},ImportJob.sample{MARKUP},1".encode()
        job = upload_file(scope, upload=Upload("b.csv", content), attended=True)
        perform_job("import", job.pk)
        wait_until(lambda job=job: find_job(scope, job.pk).is_waiting)  # A worker may have it.
        victim.ids["import_id"].append(job.pk)
    Caller(create_key(scope, role="admin")).fact("Tea", user_id=f"Person.external_id{MARKUP}")
    save_block(scope, name="tone", text=word)
    remind(scope, on_event="van")
    fire_event(scope, name="van")
    with scoped(scope):
        ModelCall.objects.create(tenant=tenant, model="m")
        Memory.objects.filter(pk=fact).update(accesses=5)
    consolidate(scope)
    return victim


def plant(victim):
    """Past every form and check, since a page must not rely on those."""
    words = re.compile(f"{victim.private}|{victim.inside}")
    for model in apps.get_models():
        if model is AuditEntry or not any(field.name == "tenant" for field in model._meta.fields):
            continue
        for row in model._base_manager.filter(tenant=victim.scope.tenant_id):
            changes = {}
            for field in model._meta.concrete_fields:
                value = getattr(row, field.attname)
                markup = f"{model.__name__}.{field.name}{MARKUP}"
                in_json = json.dumps(markup)[1:-1].replace("\\", "\\\\")
                if field is RunEvent.data.field:
                    changes[field.name] = words.sub(in_json, value)
                elif isinstance(field, models.JSONField) and words.search(json.dumps(value)):
                    changes[field.name] = json.loads(words.sub(in_json, json.dumps(value)))
                elif is_free_text(field):
                    changes[field.name] = f"{markup} {value}"[: field.max_length]
            if changes and model.__name__ != "Job":
                model._base_manager.filter(pk=row.pk).update(**changes)
    Tenant.objects.filter(pk=victim.scope.tenant_id).update(name=f"Tenant.name{MARKUP}")
    names = {"username": f"{victim.private}{MARKUP}", "first_name": MARKUP, "last_name": MARKUP}
    User.objects.filter(pk=victim.membership.user_id).update(**names, is_superuser=True)


def is_free_text(field):
    is_text = isinstance(field, models.CharField | models.TextField)
    return is_text and not field.choices and not CODES.fullmatch(field.name)


def paths_of(victim, route):
    """In the admin, those of a model's first few rows."""
    if "object_id" not in route.parameters or route.template.startswith("/admin/auth/"):
        return victim.paths(route)
    model = apps.get_model(*route.template.split("/")[2:4])
    with scoped(victim.scope):
        return [route.template % {"object_id": row.pk} for row in model.objects.all()[:6]]


def test_markup_in_every_column_stays_text_on_every_page(victim):
    with scoped(victim.scope):
        plant(victim)
    victim.client.post(reverse("admin:tenants"), {"tenant": victim.scope.tenant_id})
    faults, shown = [], set()
    for route in routes_of(get_resolver().url_patterns):
        queries = [{}] if route.parameters else [{}, dict.fromkeys(("q", "ask", "next"), MARKUP)]
        for path in [] if route.template.startswith(NO_PAGES) else paths_of(victim, route):
            for query in queries:
                response = victim.client.get(path, query)
                if response.get("Content-Type", "").startswith("text/html"):
                    page = Page(response.text)
                    shown.update(re.findall(rf"([A-Z]\w+\.\w+){re.escape(MARKUP)}", page.text))
                    # Django's own page for a password escapes the username twice.
                    is_garbled = "&lt;evil" in page.text and not path.startswith("/admin/auth/")
                    if page.is_broken or is_garbled:
                        faults.append(path)
    assert faults == []
    assert MUST_BE_SHOWN - shown == set()


@pytest.mark.parametrize("html", [f"<p>{MARKUP}", '<a title="" onx="">', "<a title='' onx=''>"])
def test_the_sweep_would_see_markup(html):
    assert Page(html).is_broken


def test_markup_and_line_breaks_stay_in_the_text_of_every_email(owner, settings, mailoutbox):
    settings.EMAIL_URL, address = "memorymail://", f"{owner.user.username}@example.com"
    words, member = f"{MARKUP}\nBcc: b@example.com", Member(owner)
    Tenant.objects.filter(pk=owner.tenant_id).update(name=words)
    User.objects.filter(pk=owner.user_id).update(username=f"{address}{words}", email=address)
    remind(member.scope, on_event="van", content=words)
    fire_event(member.scope, name="van")
    perform_due("reminder_email")
    invitation = {"tenant": owner.tenant_id, "email": address, "role": "member"}
    member.client.post(reverse("members"), invitation)
    member.client.post(reverse("password-reset"), {"email": address})
    sent = [each.message().as_bytes() for each in mailoutbox if each.recipients() == [address]]
    assert len(sent) == 3
    for email in (message_from_bytes(each, policy=policy.default) for each in sent):
        assert (email.get_content_type(), email["Bcc"], email.defects) == ("text/plain", None, [])
        assert words in email.get_content().replace("\r\n", "\n")
        assert "&lt;" not in email["Subject"]


def test_every_template_compiles():
    """A filter is named only in text, so nothing else notices when one is renamed."""
    folder = Path(__file__).parents[1] / "templates"
    names = [str(path.relative_to(folder)) for path in folder.rglob("*.html")]
    assert [get_template(name).template.name for name in names] == names != []
