import io
import zipfile

import pytest
from django.core.files.storage import default_storage
from hypothesis import given
from hypothesis import strategies as st

from conversations.file_responses import byte_range
from conversations.models import MediaFile
from conversations.whatsapp.content import InvalidContent
from conversations.whatsapp.media_types import MB, identify

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
PDF = b"%PDF-1.7\n" + bytes(100)
OLE = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(100)
MP4 = b"\0\0\0\x18ftypisom" + bytes(20)
PAGE = b"<!DOCTYPE html><script>alert(1)</script>"


def ogg(codec):
    return b"OggS\0\x02" + bytes(20) + b"\x01\x13" + codec + bytes(50)


def track(kind):
    return b"hdlr" + bytes(8) + kind


def archive(name):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as file:
        file.writestr(name, "<x/>")
    return buffer.getvalue()


def type_of(data, name):
    return identify(io.BytesIO(data), len(data), name).mime_type


def download(api, shop, conversation, **headers):
    response = api.client.get(shop.history(conversation)[0]["payload"]["download_path"], headers=headers)
    return response, response.getvalue()


def receive(shop, data, mime_type, filename):
    media_id = shop.meta.add_media(data, mime_type)["id"]
    document = {"id": media_id, "mime_type": mime_type, "filename": filename}
    return shop.write(message={"type": "document", "document": document})


@pytest.mark.parametrize(
    ("data", "name", "ending"),
    [
        (PNG, "photo.jpg", "image/png"),
        (b"\xff\xd8\xff\xe0" + bytes(9), "photo", "image/jpeg"),
        (b"RIFF\n\0\0\0WEBPVP8 ", "a.webp", "image/webp"),
        (MP4 + track(b"soun") + bytes(2 * MB) + track(b"vide"), "clip", "video/mp4"),
        (MP4 + track(b"soun"), "recording.mp4", "audio/mp4"),
        (b"ID3;nombre\r\n", "a.csv", "text/plain"),
        (b"\xff\xf3\x84\xc4", "speech", "audio/mpeg"),
        (b"\0\0\0\x18ftypdash" + track(b"soun"), "a", "audio/mp4"),
        (b"\0\0\0\x1cftyp3gp4" + track(b"vide"), "a", "video/3gpp"),
        (b"\n" + PDF, "a", "application/pdf"),
        (b"\xff\xf1P\x80", "a", "audio/aac"),
        (b"ID3\x04\0\0\0\0\x01\x02" + bytes(130) + b"\xff\xf1P\x80", "tagged.aac", "audio/aac"),
        (b"ID3\x04\0\0\0\0\x01\x02" + bytes(130) + b"\xff\xfbP\0", "tagged", "audio/mpeg"),
        ("Hola señor".encode("utf-16"), "notepad.txt", "text/plain"),
        (b"#!AMR\n", "a", "audio/amr"),
        (PDF, "a.exe", "application/pdf"),
        (archive("word/document.xml"), "a", "wordprocessingml.document"),
        (archive("xl/workbook.xml"), "a.docx", "spreadsheetml.sheet"),
        (archive("ppt/presentation.xml"), "a", "presentationml.presentation"),
        (OLE, "A.XLS", "ms-excel"),
        ("nombre;teléfono\r\n".encode("cp1252"), "a.csv", "text/plain"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_is_typed_by_its_bytes(data, name, ending):
    assert type_of(data, name).endswith(ending)


@pytest.mark.parametrize(
    ("data", "name", "reason"),
    [
        (b"", "a.txt", "empty"),
        (PAGE, "a.txt", "does not take"),
        (b'<svg xmlns="http://www.w3.org/2000/svg"/>', "a.png", "does not take"),
        (b"just words", "a.pdf", "does not take"),
        (b"MZ\x90\0", "a.txt", "does not take"),
        (b"GIF89a\x01\0", "a.gif", "does not take"),
        (b"\0\0\0\x18ftypheic", "a.mp4", "does not take"),
        (b"\0\0\0\x1cftypavif" + track(b"pict"), "a.mp4", "does not take"),
        (b"RIFF\n\0\0\0WAVEfmt ", "a.webp", "does not take"),
        (archive("notes.txt"), "a.docx", "does not take"),
        (OLE, "setup.msi", "does not take"),
        (ogg(b"\x01vorbis"), "a.ogg", "mono Opus"),
        (ogg(b"OpusHead\x01\x02"), "stereo.opus", "mono Opus"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_meta_would_refuse_is_refused_with_the_reason(data, name, reason):
    with pytest.raises(InvalidContent, match=reason):
        type_of(data, name)


def test_a_voice_note_labelled_audio_opus_is_sent_as_ogg(api, shop, world):
    conversation, note = shop.write(), ogg(b"OpusHead\x01\x01")
    upload = api.upload(conversation, note, "nota.opus", "audio/opus")
    assert upload["mime_type"] == "audio/ogg"
    assert upload["message_type"] == "audio"
    assert upload["size"] == len(note)
    api.reply(conversation, message_type="audio", media_id=upload["media_id"])
    world.work()
    assert shop.delivered()[0]["audio"] == {"id": upload["media_id"]}
    response, body = download(api, shop, conversation)
    assert response["Content-Type"] == "audio/ogg"
    assert body == note
    assert response["Content-Disposition"].startswith("inline")


def test_a_document_keeps_its_name_with_a_true_extension(api, shop, world):
    conversation = shop.write()
    api.reply(
        conversation, message_type="document", media_id=api.upload(conversation, PDF, "año.html")["media_id"]
    )
    world.work()
    assert shop.delivered()[0]["document"]["filename"] == "año.html.pdf"


def test_refused_uploads_keep_nothing(api, shop):
    conversation = shop.write()
    assert "5 MB" in api.upload(conversation, PNG + bytes(5 * MB), status=413)["message"]
    assert api.upload(conversation, PAGE, "a.png", "image/png", status=400)["code"] == "unsupported_media"
    assert api.post(f"/whatsapp-conversations/{conversation.id}/media-upload", 400)["field"] == "file"
    shop.meta.add_fault("media_error")
    assert api.upload(conversation, PNG, status=502)["code"] == "meta_failed"
    assert not MediaFile.objects.exists()


def test_a_customers_page_is_served_as_a_plain_download(api, shop, world):
    conversation = receive(shop, PAGE, "text/html", 'a"\r\nSet-Cookie: x.html')
    assert download(api, shop, conversation)[0].json()["error"]["code"] == "media_not_ready"
    world.work()
    response, body = download(api, shop, conversation)
    assert body == PAGE
    assert response["Content-Type"] == "application/octet-stream"
    assert response["Content-Disposition"] == r'attachment; filename="a\"Set-Cookie: x.html"'
    assert response["X-Content-Type-Options"] == "nosniff"
    assert "sandbox" in response["Content-Security-Policy"]
    default_storage.delete(MediaFile.objects.get().file.name)
    assert download(api, shop, conversation)[0].json()["error"]["code"] == "media_unavailable"


def test_ranges_are_served_from_any_storage(api, shop, world, settings):
    settings.STORAGES = {
        **settings.STORAGES,
        "default": {"BACKEND": "django.core.files.storage.InMemoryStorage"},
    }
    conversation = receive(shop, PNG, "image/png", "a.png")
    world.work()
    for asked, status, told, part in [
        ("bytes=2-5", 206, "bytes 2-5/264", PNG[2:6]),
        ("bytes=260-", 206, "bytes 260-263/264", PNG[260:]),
        ("bytes=-3", 206, "bytes 261-263/264", PNG[-3:]),
        ("bytes=264-", 416, "bytes */264", b""),
        ("bytes=0-1,4-5", 200, None, PNG),
    ]:
        response, body = download(api, shop, conversation, Range=asked)
        assert response.status_code == status
        assert response.get("Content-Range") == told
        assert body == part
        assert int(response["Content-Length"]) == len(part)


@given(st.from_regex(r"bytes=\d{0,3}-\d{0,3}", fullmatch=True) | st.text(), st.integers(0, 500))
def test_a_range_never_leaves_the_file(header, size):
    assert set(byte_range(header, size) or ()) <= set(range(size))
