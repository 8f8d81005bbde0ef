import pytest
from hypothesis import given
from hypothesis import strategies as st

from conversations.panel.places import coordinates
from conversations.services.common.refusals import Invalid


@pytest.mark.parametrize(
    "place",
    [
        "-0.25,-78.5",
        " (−0.25 , -78.5) ",
        "-0,25, -78,5",
        "-0,25;-78,5",
        "0°15'00.0\"S 78°30'00.0\"W",
        "0,25° S, 78,5° O",
        "geo:-0.25,-78.5",
        "https://www.google.com/maps/@-0.25,-78.5,17z",
        "https://maps.google.com/?q=-0.25%2C-78.5",
        "https://www.google.com/maps/place/Quito/@-0.1,-78.1,12z/data=!3m1!8m2!3d-0.25!4d-78.5!16z",
        "https://waze.com/ul?ll=-0.25,-78.5",
        "https://www.openstreetmap.org/?mlat=-0.25&mlon=-78.5",
    ],
)
def test_a_place_is_read_from_coordinates_or_a_link(place):
    assert coordinates(place) == (-0.25, -78.5)


@pytest.mark.parametrize(
    "place",
    [
        "Calle 10, 45",
        "10, 45",
        "-0,18",
        "Km 4.5, 12.3 al norte",
        "1,2,3,4",
        "https://maps.google.com/?q=Calle+10,45",
        "91.0, 0.5",
    ],
)
def test_what_may_be_something_else_is_refused(place):
    with pytest.raises(Invalid):
        coordinates(place)


@given(st.floats(-90, 90), st.floats(-180, 180), st.sampled_from(".,"), st.sampled_from([", ", " ", "; "]))
def test_either_decimal_sign_gives_the_same_place(latitude, longitude, point, between):
    typed = between.join(f"{angle:.5f}".replace(".", point) for angle in (latitude, longitude))
    assert coordinates(typed) == pytest.approx((latitude, longitude), abs=1e-5)
