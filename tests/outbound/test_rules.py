"""Parsers and limits, with no database."""

import bisect

import phonenumbers
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conversations.outbound.pacing import NumberPace, PairPace
from conversations.services.common import phones
from conversations.services.common.phones import parse_phone, phone_key, search_spellings
from conversations.services.common.refusals import Invalid
from conversations.whatsapp import errors
from conversations.whatsapp.content import is_public_https_url
from conversations.whatsapp.errors import Action, classify
from conversations.whatsapp.payloads import read_payload

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["id", "body", "type", "text", "code", "latitude", "name"]), inner)
    ),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("typed", "country", "phone"),
    [
        ("099 123-4567", "EC", "+593991234567"),
        ("593991234567", "EC", "+593991234567"),
        ("+593 0991234567", "", "+593991234567"),
        ("\u202a+593 99 123 4567\u202c", "MX", "+593991234567"),
        ("011 15 2345-6789", "AR", "+5491123456789"),
        ("5215512345678", "MX", "+525512345678"),
        ("(31) 8888-7777", "BR", "+5531988887777"),
        ("0991234567", "", None),
        ("099123456", "EC", None),
        ("573200000107", "EC", None),
        ("099 FLOWERS", "EC", None),
        ("+5939", "EC", None),
    ],
)
def test_typed_phones(typed, country, phone):
    if phone:
        assert parse_phone(typed, country) == phone
    else:
        with pytest.raises(Invalid):
            parse_phone(typed, country)


@given(st.text("0123456789 +-", max_size=16), st.sampled_from(["EC", "MX", "AR", "BR", "CO"]))
def test_a_phone_that_is_taken_reads_back_as_itself(typed, country):
    try:
        phone = parse_phone(typed, country)
    except Invalid:
        return
    assert phone_key(parse_phone(phone, "")) == phone_key(phone)
    assert phone[1:] in search_spellings(phone)
    if "+" not in typed and not typed.replace(" ", "").replace("-", "").startswith("00"):
        assert phone.startswith(f"+{phonenumbers.country_code_for_region(country)}")


@pytest.mark.parametrize(
    "url",
    [
        *("http://example.com/a", "https://localhost/a", "https://intranet/a", "https://db.internal/a"),
        *("https://127.0.0.1/a", "https://10.1.2.3/", "https://[::1]/", "https://[::ffff:10.0.0.1]/"),
        *(
            "https://2130706433/",
            "https://0x7f.1/",
            "https://a:b@example.com/",
            "https://example.com:x/",
            "https://",
        ),
    ],
)
def test_urls_that_are_not_public(url):
    assert not is_public_https_url(url)
    assert is_public_https_url("https://cdn.example.com/ñ.png?a=1")


def test_no_code_of_metas_has_two_causes():
    codes = [code for cause in errors.CAUSES.values() for code in cause.meta_codes]
    assert len(codes) == len(set(codes))


@given(JSON, st.integers(500, 599))
def test_a_5xx_is_unknown_unless_its_code_explains_it(error, status):
    failure = classify(error, secrets=(), http_status=status)
    assert failure.cause.action is Action.UNKNOWN or failure.meta_code in failure.cause.meta_codes


@given(st.sampled_from(["text", "image", "location", "interactive", "contacts", "order", "new"]), JSON)
def test_content_of_any_shape_has_a_payload(kind, content):
    payload = read_payload(kind, {kind: content})
    assert isinstance(payload.get("body", ""), str)
    assert payload.keys() & {"body", "media_id", "latitude"}


@given(st.sampled_from([1, 20, 80, 1000]), st.lists(st.floats(0, 0.4), min_size=20, max_size=80))
def test_no_second_holds_more_than_the_throughput(throughput, gaps):
    pace, now, sent = NumberPace(), 100.0, []
    for gap in gaps:
        now += gap
        if count := pace.allowance(throughput, now):
            pace.spend(count, now)
            sent += [now] * count
    assert sent
    assert all(bisect.bisect_right(sent, at + 1) - index <= throughput for index, at in enumerate(sent))


@pytest.mark.parametrize("throughput", [20, 80, 1000])
def test_a_busy_number_fills_its_throughput(throughput):
    pace, total = NumberPace(), 0
    for step in range(1000):
        now = 100 + step * 0.03
        count = pace.allowance(throughput, now)
        pace.spend(count, now)
        total += count
    assert total >= 0.94 * throughput * 30


def test_one_customer_gets_a_burst_and_then_one_message_in_six_seconds():
    pace = PairPace()
    assert [pace.reserve("ana", 0) for _ in range(46)] == [0] * 45 + [6]
    assert (pace.reserve("eva", 0), pace.reserve("ana", 6), pace.reserve("ana", 6)) == (0, 0, 6)


@given(
    st.sampled_from(["+593991234567", "+5215512345678", "+5491123456789", "+5511991234567", "+573001234567"]),
    st.integers(0, 12),
    st.integers(1, 14),
)
def test_any_part_of_a_phone_still_finds_it(phone, start, length):
    assert phones.searchable(phone[1:][start : start + length]) in phones.search_spellings(phone)
