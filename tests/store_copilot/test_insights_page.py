import re
from datetime import timedelta
from html import unescape
from urllib.parse import unquote

import pytest
from django.test import Client

from store_copilot.demo.shop import seed_demo_shop
from store_copilot.models import Product, SaleLine, ShopHour
from tenants.scope import scoped


def client_of(membership):
    client = Client()
    client.force_login(membership.user)
    return client


@pytest.fixture
def shop(owner, scope):
    seed_demo_shop(scope)
    return client_of(owner)


def test_the_page_needs_a_sign_in(database):
    assert Client().get("/insights").url == "/sign-in?next=/insights"


def test_the_figures_are_those_of_the_period(shop, scope):
    end = scope.tenant.today() - timedelta(days=3)
    start = end - timedelta(days=6)
    with scoped(scope):
        lines = list(SaleLine.objects.filter(day__range=(start, end)))
    page = shop.get("/insights", {"start": start, "end": end}).text
    assert f'"value">£{sum(line.amount for line in lines):,.2f}<' in page
    days = [start + timedelta(days=number) for number in range(7)]
    by_day = [float(sum(line.amount for line in lines if line.day == day)) for day in days]
    assert [float(value) for value in re.findall(r'data-value="(.*?)"', page)] == by_day


def test_each_section_leads_to_a_question(shop):
    page = shop.get("/insights").text
    questions = [unquote(each) for each in re.findall(r'href="/\?ask=(.*?)"', page)]
    assert len(set(questions)) == page.count("<h2>") == 7


def test_each_preset_is_marked_when_it_is_chosen(shop):
    presets = re.findall(r'href="(\?start[^"#]*)".*?>(.*?)<', shop.get("/insights").text)
    assert len(presets) == 6
    for link, label in presets:
        assert f'aria-current="true">{label}<' in shop.get(f"/insights{unescape(link)}").text


def test_a_period_with_no_data_links_to_the_one_that_has(shop):
    page = shop.get("/insights", {"start": "2001-01-01", "end": "2001-01-31"}).text
    assert "No sales in this period" in page
    link, label = re.search(r'href="(.*?)">Show (.*?)<', page).groups()
    full = shop.get(f"/insights{unescape(link)}").text
    assert label in full
    assert "Top sellers" in full


def test_a_shop_sees_no_other_shops_sales(shop, make_tenant, make_member):
    page = client_of(make_member(make_tenant())).get("/insights").text
    assert "No sales yet" in page
    assert 'href="/imports">Import sales' in page
    assert "Oat Milk" not in page


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("start=03/04/2025", "“From” must be a date"),
        ("end=2025-02-30", "“To” must be a date"),
        ("start=2025-03-02&end=2025-03-01", "is after the end"),
        ("start=0001-01-01", "out of range"),
        ("location=Mars", "No location matches “Mars”"),
        ("location=a%00b", "Null characters"),
        ("by=weight", "by revenue or by units"),
    ],
)
def test_a_period_that_cannot_be_is_explained(owner, query, cause):
    response = client_of(owner).get(f"/insights?{query}")
    assert response.status_code == 400
    assert cause in response.text


def test_names_stay_text(shop, scope):
    with scoped(scope):
        Product.objects.update(name="<i>Tea</i>", category="<i>Hot</i>")
        ShopHour.objects.update(location='"><i>Here')
    page = shop.get("/insights").text
    assert "<i>" not in page
    assert "&lt;i&gt;Tea" in page
    assert "&lt;i&gt;Hot" in page


def test_a_tenant_of_another_domain_has_no_insights(make_tenant, make_member):
    client = client_of(make_member(make_tenant(domain="assistant")))
    assert client.get("/insights").status_code == 404
