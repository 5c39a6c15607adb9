"""The conversation's entries as HTML. Everything that a person or a model wrote is escaped here."""

import json
from html import escape
from typing import Any

import gradio as gr

from assistant.conversation import Conversation
from assistant.history import Entry
from tools.events import Attempted
from tools.skills.judge import SUCCESS

LINES_SHOWN = 4


def messages(conversation: Conversation) -> list[gr.ChatMessage]:
    shown = [gr.ChatMessage(_html(entry), entry.role) for entry in conversation.entries()]
    draft = conversation.draft
    return [*shown, gr.ChatMessage(f'<i class="draft">{escape(draft)} …</i>')] if draft else shown


def _html(entry: Entry) -> str:
    if entry.kind == "attempts":
        attempts = json.loads(entry.text)
        lines = "\n".join(escape(str(Attempted(**each))) for each in attempts[-LINES_SHOWN:])
        return lines + (_plot(attempts) if len(attempts) > 1 else "")
    if entry.kind == "text":
        return escape(entry.text, quote=False)
    source, caption = f"pictures/{entry.key}.jpg", escape(entry.text)
    return f'{caption}<a href="{source}" target="_blank"><img src="{source}" alt="{caption}"></a>'


def _plot(attempts: list[dict[str, Any]]) -> str:
    """Progress after each attempt, under the line that counts as done."""
    width, bars = 280 / max(len(attempts), 10), []
    for i, each in enumerate(attempts):
        height, kind = max(60 * each["progress"], 1.5), "worked" if each["success"] else "failed"
        place = f'x="{38 + i * width:.1f}" y="{66 - height:.1f}" width="{0.8 * width:.1f}" height="{height:.1f}"'
        bars.append(f'<rect class="{kind}" {place}/>')
    done, title = 66 - 60 * SUCCESS, f"Progress after attempts 1 to {len(attempts)}"
    return (
        f'<svg class="plot" viewBox="0 0 320 84" role="img" aria-label="{title}">{"".join(bars)}'
        f'<line x1="36" x2="320" y1="{done}" y2="{done}"/><text y="{done + 4}">done</text><text y="68">0%</text>'
        f'<text x="38" y="80">{title}</text></svg>'
    )
