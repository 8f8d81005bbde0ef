import pytest

BODY = {"type": "BODY", "text": "Hola {{1}}, gracias.", "example": {"body_text": [["Ana"]]}}
REPLY = {"type": "QUICK_REPLY", "text": "Sí"}
URL = {"type": "URL", "text": "Ver", "url": "https://example.com/"}


def create(meta, *components, **fields):
    draft = {"name": "aviso", "language": "es", "category": "UTILITY", "components": components or [BODY]}
    return meta.call("POST", f"{meta.waba}/message_templates", json=draft | fields)


@pytest.mark.parametrize(
    ("components", "fields", "reason"),
    [
        ([], {"name": "Aviso Uno"}, "lowercase"),
        ([], {"name": "seguimiento"}, "already exists"),
        ([], {"category": "NEWS"}, "category"),
        ([], {"parameter_format": "NAMED"}, "Named variables"),
        ([], {"message_send_ttl_seconds": 5}, "TTL"),
        ([{"type": "FOOTER", "text": "Pie"}], {}, "BODY"),
        ([BODY | {"text": "Hola {{1}}"}], {}, "start or end"),
        ([BODY | {"text": "Hola {{1}} {{1}}."}], {}, "side by side"),
        ([BODY | {"text": "Hola {{2}}."}], {}, "sequence"),
        ([BODY | {"example": {}}], {}, "example"),
        ([BODY, {"type": "HEADER", "format": "IMAGE", "example": {"header_handle": ["1"]}}], {}, "handle"),
        ([BODY, {"type": "BUTTONS", "buttons": [REPLY, URL, REPLY]}], {}, "together"),
        ([BODY, {"type": "BUTTONS", "buttons": [URL] * 3}], {}, "at most 2"),
    ],
)
def test_bad_design(meta, components, fields, reason):
    assert reason in create(meta, *components, **fields).json()["error"]["error_data"]["details"]


def test_a_rejected_template_can_be_edited(meta):
    meta.control.configure(template_review="reject")
    template_id = create(meta).json()["id"]
    meta.control.wait_for_webhooks()
    assert meta.call("GET", template_id).json()["status"] == "REJECTED"
    meta.control.configure(template_review="manual")
    edit = {"components": [{"type": "BODY", "text": "Gracias."}]}
    assert meta.call("POST", template_id, json=edit).status == 200
    found = meta.call("GET", f"{template_id}?fields=status,components").json()
    assert found == {"id": template_id, "status": "PENDING", **edit}
    assert meta.call("POST", template_id, json=edit).status == 400


def test_delete_takes_one_language_or_all_and_blocks_the_name(meta):
    drafts = [{"name": "aviso", "language": code, "components": [BODY]} for code in ("es", "en", "pt_BR")]
    first = meta.control.set_templates(meta.waba, drafts)[0]
    path = f"{meta.waba}/message_templates"
    meta.call("DELETE", f"{path}?name=aviso&hsm_id={first['id']}")
    assert [found["language"] for found in meta.call("GET", path).json()["data"]] == ["en", "pt_BR"]
    meta.call("DELETE", f"{path}?name=aviso")
    assert meta.call("GET", path).json() == {"data": []}
    assert b"30 days" in create(meta).data


def test_paging(meta):
    meta.control.set_templates(meta.waba, [{"name": f"t{n}", "language": "es"} for n in range(26)])
    path = f"{meta.waba}/message_templates?limit=100&fields=name"
    first = meta.call("GET", path).json()
    second = meta.call("GET", first["paging"]["next"]).json()
    assert [found["name"] for found in first["data"] + second["data"]] == [f"t{n}" for n in range(26)]
    assert "next" not in second["paging"]
    assert meta.call("GET", f"{path}&after=stale").json()["error"]["code"] == 131059


def test_an_upload_resumes_at_its_offset(meta):
    upload = meta.call("POST", "app/uploads?file_length=4&file_type=application/pdf").json()["id"]
    meta.call("POST", upload, headers={"file_offset": "0"}, body=b"%P")
    assert meta.call("GET", upload).json()["file_offset"] == 2
    assert meta.call("POST", upload, headers={"file_offset": "0"}, body=b"DF").status == 400
    handle = meta.call("POST", upload, headers={"file_offset": "2"}, body=b"DF").json()["h"]
    header = {"type": "HEADER", "format": "DOCUMENT", "example": {"header_handle": [handle]}}
    assert create(meta, header, BODY).json()["status"] == "PENDING"
