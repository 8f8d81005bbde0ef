from hypothesis import strategies as st

_AWKWARD = ["", " ", "null", "\x00", "\ud800", "NaN", "1e999", "-0", "[", "[[1]]", "{}", "%", "٣", "x" * 5000]

any_json = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.sampled_from([2**63, 10**400])
    | st.floats()
    | st.text(max_size=12)
    | st.sampled_from(_AWKWARD),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=4,
)
