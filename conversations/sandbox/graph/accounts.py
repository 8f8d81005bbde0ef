"""Number info and the app's subscription to an account."""

from aiohttp import web

from conversations.sandbox.graph.access import number_of, select_fields, waba_id_of
from conversations.sandbox.state import Json, Number
from conversations.sandbox.web import STATE, answer

APP = {"id": "400000000000001", "name": "Sandbox app", "link": "https://www.facebook.com/games/"}
TIERS = {250: "TIER_250", 2000: "TIER_2K", 10_000: "TIER_10K", 100_000: "TIER_100K"}
USUAL_FIELDS = (
    "verified_name",
    "code_verification_status",
    "display_phone_number",
    "quality_rating",
    "platform_type",
    "throughput",
)


def describe_number(request: web.Request) -> web.Response:
    return answer(_shown(request, number_of(request)))


def describe_waba(request: web.Request) -> web.Response:
    waba_id = waba_id_of(request)
    name = request.app[STATE].numbers_of(waba_id)[0].verified_name
    return answer(
        select_fields(request, {"id": waba_id, "name": name, "currency": "USD", "timezone_id": "1"})
    )


async def phone_numbers(request: web.Request) -> web.Response:
    numbers = request.app[STATE].numbers_of(waba_id_of(request))
    cursors = {"before": numbers[0].phone_number_id, "after": numbers[-1].phone_number_id}
    return answer({"data": [_shown(request, number) for number in numbers], "paging": {"cursors": cursors}})


async def subscribed_apps(request: web.Request) -> web.Response:
    waba = request.app[STATE].wabas[waba_id_of(request)]
    return answer({"data": [{"whatsapp_business_api_data": APP}] if waba.subscribed else []})


async def change_subscription(request: web.Request) -> web.Response:
    request.app[STATE].wabas[waba_id_of(request)].subscribed = request.method == "POST"
    return answer({"success": True})


def _shown(request: web.Request, number: Number) -> Json:
    limit = number.messaging_limit
    info = {
        "id": number.phone_number_id,
        "display_phone_number": number.display_phone_number,
        "verified_name": number.verified_name,
        "status": "CONNECTED",
        "quality_rating": "GREEN",
        "name_status": "APPROVED",
        "code_verification_status": "VERIFIED",
        "platform_type": "CLOUD_API",
        "account_mode": "LIVE",
        "throughput": {"level": "HIGH" if number.throughput > 80 else "STANDARD"},
        "health_status": {"can_send_message": "AVAILABLE", "entities": []},
        "is_on_biz_app": False,
        "whatsapp_business_manager_messaging_limit": TIERS[limit] if isinstance(limit, int) else limit,
    }
    return select_fields(request, info, USUAL_FIELDS)
