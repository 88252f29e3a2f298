"""Colab loads its manager of custom widgets only for outputs that a hook on display_pub has marked."""

from IPython import get_ipython

_VIEW = "application/vnd.jupyter.widget-view+json"


def enable_custom_widget_manager():
    get_ipython().display_pub.register_hook(_mark)


def _mark(message):
    if _VIEW in message["content"].get("data", {}):
        message["content"]["metadata"] = {_VIEW: {"colab": {"custom_widget_manager": {"url": "stand-in"}}}}
    return message
