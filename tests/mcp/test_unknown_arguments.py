import pytest

from tests.mcp.agent import details, refusal


def test_unknown_arguments_that_hold_a_value_are_listed(agent, shop):
    conversation = shop.write()
    filler = {"a": None, "b": "", "c": "null", "d": [], "e": {}}
    assert "ignored_arguments" not in agent.list(**filler)
    assert agent.list(colour="x", urgent=False, **filler)["ignored_arguments"] == ["colour", "urgent"]
    answer = agent.reply(conversation, text="Claro", send_at="2099-01-01T00:00:00Z")
    assert (answer["status"], answer["ignored_arguments"]) == ("pending", ["send_at"])


def test_a_refusal_lists_them_too(agent, shop):
    assert details(refusal(agent.reply, shop.write(), message="Claro")) == {"ignored_arguments": ["message"]}


@pytest.mark.parametrize("zero", [0, 0.0, "0"])
def test_a_limit_of_zero_counts_as_absent(agent, shop, zero):
    shop.write()
    conversation = shop.write()
    assert agent.list(limit=zero) == agent.list()
    assert len(agent.read(conversation, limit=zero)["messages"]) == 2
