from playwright.sync_api import expect


def test_a_route_can_be_tried_with_a_key_and_nothing_comes_from_elsewhere(stack, api, key, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    response = page.goto(f"{stack.url}/api/docs")
    assert "unsafe" not in response.headers["content-security-policy"]

    page.get_by_role("button", name="Authorize").click()
    page.get_by_label("auth-bearer-value").fill(key)
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close").last.click()
    page.get_by_text("Add a fact").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()

    expect(page.locator(".live-responses-table")).to_contain_text('"kind": "fact"')
    [fact] = api.get("/memories").json()["results"]
    assert fact["content"] == "Hill Farm supplies our milk."
    assert [url for url in asked if not url.startswith((f"{stack.url}/", "data:"))] == []
