"""Markdown as HTML that can run nothing, and loads nothing."""

from collections.abc import Sequence
from functools import cache, lru_cache
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_LINK_SCHEMES = ("https://", "http://", "mailto:", "tel:")


@lru_cache(maxsize=1024)
def to_html(markdown: str) -> str:
    parser = _parser()
    tokens = parser.parse(markdown)
    for token in (each for block in tokens for each in (block, *(block.children or ()))):
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"  # The screen's own title is the h1.
        elif token.type == "link_open":
            # In another tab, so that the session stays where it is.
            token.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
        elif token.type in ("th_open", "td_open"):
            token.attrs.clear()  # Pages forbid inline styles.
    return str(parser.renderer.render(tokens, parser.options, {}))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Most commands show no texts.

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    # In a form pasted from a word processor, an indented paragraph is no program.
    parser.enable("table").disable("code")
    parser.validateLink = _is_safe_link  # type: ignore[method-assign]
    parser.add_render_rule("image", _description_alone)
    return parser


def _is_safe_link(url: str) -> bool:
    return url.lower().startswith(_LINK_SCHEMES)


def _description_alone(renderer: Any, tokens: Sequence["Token"], at: int, *others: Any) -> str:
    """An image would tell another host who is taking part."""
    return escape(tokens[at].content)
