import pytest

FORM = "application/x-www-form-urlencoded"


@pytest.mark.parametrize(
    ("path", "wanted"),
    [
        ("memories/semantic", "application/json"),
        ("chat", "application/json or multipart/form-data"),
    ],
)
def test_a_body_of_the_wrong_type_is_told_which_header_to_send(local_api, path, wanted):
    reply = local_api.post(f"/api/v1/{path}", '{"content": "Tea"}', content_type=FORM)
    assert (reply.status_code, reply.json()["error"]["code"]) == (415, "unsupported_media_type")
    assert f"Send `Content-Type: {wanted}`." in reply.json()["error"]["message"]
