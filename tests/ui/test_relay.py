"""What a panel's threads send reaches Colab's page in order, from the notebook's own thread."""

import contextvars
import threading

import pytest

from workbench.ui.relay import Relay
from workbench.ui.widgets.background import Background

REQUEST = {"header": {"msg_id": "the page's question"}}


@pytest.fixture
def sent():
    return []


@pytest.fixture
def relay(sent):
    def send(stream, message, content=None, parent=None):
        is_built = isinstance(message, dict)
        parent = message["parent_header"] if is_built else parent and parent["header"]
        sent.append((message["content"] if is_built else content, parent, threading.current_thread()))

    return Relay(send, lambda: REQUEST)


def update(widget, **state):
    return "comm_msg", {"comm_id": widget, "data": {"method": "update", "state": state}}


def from_a_thread(relay, *messages, is_ours=True):
    thread = threading.Thread(target=lambda: [relay.send("iopub", *each) for each in messages])
    if is_ours:
        relay.hold_for(thread)
    thread.start()
    thread.join()


def test_messages_wait_for_the_page_to_ask(relay, sent):
    messages = [("comm_open", {"comm_id": "a", "data": {"state": {}}}), update("a", value=1)]
    from_a_thread(relay, *messages)
    assert not sent
    relay.flush()
    assert sent == [(content, REQUEST["header"], threading.main_thread()) for _, content in messages]
    assert not relay.flush()


def test_the_page_asks_for_as_long_as_a_thread_lives(relay):
    relay.hold_for(thread := threading.Thread(target=(end := threading.Event()).wait))
    thread.start()
    assert relay.flush()
    end.set()
    thread.join()
    assert not relay.flush()


def test_a_held_value_never_arrives_after_a_newer_one(relay, sent):
    from_a_thread(relay, update("a", value="Emulating"))
    relay.send("iopub", *update("a", value="Stopped."))
    assert [each[0]["data"]["state"]["value"] for each in sent] == ["Emulating", "Stopped."]


def test_only_the_last_of_each_value_and_picture_is_held(relay, sent):
    def picture(number):
        content = {"data": {"image/png": number}, "transient": {"display_id": "copy"}}
        return ({"header": {"msg_type": "update_display_data"}, "content": content, "parent_header": {}},)

    custom = "comm_msg", {"comm_id": "a", "data": {"method": "custom", "content": {}}}
    changes = [each for step in range(50) for each in (update("a", value=step), picture(step))]
    from_a_thread(relay, update("a", disabled=True), update("b", value=0), custom, custom, *changes)
    relay.flush()
    kept = [update("a", disabled=True), update("b", value=0), custom, custom, update("a", value=49)]
    assert [each[0] for each in sent] == [*(content for _, content in kept), picture(49)[0]["content"]]
    assert sent[-1][1] == REQUEST["header"]


def test_the_users_own_threads_and_printing_are_left_alone(relay, sent):
    from_a_thread(relay, update("a", value=1), is_ours=False)
    from_a_thread(relay, ("stream", {"text": "printed"}))
    assert len(sent) == 2


def test_a_panels_thread_has_the_context_in_which_ipykernel_7_0_keeps_its_request():
    request, seen = contextvars.ContextVar("request"), []
    request.set(REQUEST)
    background = Background(lambda progress: None, seen.append)
    background.start(lambda monitor, publish: seen.append(request.get()))
    background.wait()
    assert seen == [REQUEST]
