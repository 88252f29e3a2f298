"""The sanitizer of an exported notebook. nbconvert's own shows a lesson's paragraphs and headings as raw tags."""

import nh3

OPTION = f"--TemplateExporter.filters=clean_html={__name__}.clean_html"
"""Makes a Jupyter server use it."""

_ATTRIBUTES = {"*": {"class", "id", "style"}, "a": {"href", "title"}, "td": {"colspan"}}
_STYLES = {"background-color", "border-left", "border-left-color", "padding", "text-align", "white-space"}


def clean_html(page: object) -> str:
    """Keep the text's structure, and nothing that runs or is fetched."""
    return nh3.clean(
        str(page), tags=nh3.ALLOWED_TAGS - {"img"}, attributes=_ATTRIBUTES, filter_style_properties=_STYLES
    )
