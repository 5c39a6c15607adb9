"""Chooses the chat model. Nothing goes over a network unless the user names one."""

import os
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from assistant.built_in_model import BuiltInModel
from tools.errors import AffordantError, BadInput, UnknownName

TIMEOUT = 120  # s for one answer


class ModelError(AffordantError):
    """The chat model's server failed. The conversation can go on."""

    def __init__(self, cause: Exception) -> None:
        text = " ".join(str(cause).split())[:300]
        key = os.environ.get("OPENAI_API_KEY")
        super().__init__(f"The chat model failed: {text.replace(key, '[key]') if key else text}")


def chat_model(model: str | None, base_url: str | None) -> BaseChatModel:
    if model in (None, "built-in"):
        if base_url:
            raise BadInput('A base URL needs a model too, such as "openai:llama3.2".')
        return BuiltInModel()
    provider, _, name = str(model).partition(":")
    if provider != "openai" or not name:
        raise UnknownName("model", model, ["built-in", "openai:NAME"])
    if base_url and urlsplit(base_url).scheme not in ("http", "https"):
        raise BadInput(f"The base URL {base_url!r} must start with http:// or https://.")
    key = os.environ.get("OPENAI_API_KEY")
    if not key and not base_url:
        raise BadInput(f"The model {model} needs OPENAI_API_KEY to be set, or the base URL of a compatible server.")

    from langchain_openai import ChatOpenAI

    return ChatOpenAI(
        model=name,
        base_url=base_url,
        api_key=SecretStr(key or "unused"),
        timeout=TIMEOUT,
        use_responses_api=False if base_url else None,  # compatible servers all speak chat completions
    )
