"""`affordant mcp`, through the official client; and the same tools in someone else's agent."""

import asyncio
import json
import os

import mcp_types as types
import pytest
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from mcp import Client, StdioServerParameters

from assistant import Assistant
from assistant.bench.stand_in import calls, says, stand_in
from tests.test_memory import experience
from tests.worlds import COMMAND, openness, tap_scene
from tools.affordance.memory import Memory

ON = {"object": "faucet", "action": "turn_on"}


def client(*options, **settings):
    return Client(
        StdioServerParameters(command=COMMAND, args=["mcp", *map(str, options)], env=dict(os.environ)), **settings
    )


def test_tools_give_pictures_and_progress_and_can_be_cancelled(tmp_path):
    async def use():
        async with client("--scene", tap_scene(tmp_path)) as mcp:
            assert {"look", "act", "infer_goal", "teach", "stop"} <= {
                tool.name for tool in (await mcp.list_tools()).tools
            }
            assert (await mcp.call_tool("act", ON | {"speed": 1})).is_error
            news, trying = [], asyncio.Event()

            async def hear(progress, total, message):
                news.append(message)
                if message.startswith("Attempt 1:"):
                    trying.set()

            practice = asyncio.create_task(mcp.call_tool("practise", ON, progress_callback=hear))
            await trying.wait()
            practice.cancel()
            record = (await mcp.call_tool("recall", {"recent": True})).structured_content["recent"][0]
            assert record["outcome"]["reason"] == "I was told to stop" and "Looking for the faucet" in news
            result = await mcp.call_tool("act", ON)
            assert result.structured_content["success"] and "is on" in json.loads(result.content[0].text)["report"]
            assert any(isinstance(part, types.ImageContent) for part in result.content)

    asyncio.run(use())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_only_the_person_confirms_forgetting(tmp_path, mode):
    memory, answers = Memory(tmp_path / "home"), ["no", "yes"]
    memory.add("faucet", "turn_on", "simulator", [experience(0)])

    async def person(context, params):
        assert params.message.startswith("Shall I forget")
        return types.ElicitResult(action="accept", content={"answer": answers.pop(0)})

    async def use():
        async with client("--scene", tap_scene(tmp_path), mode=mode, elicitation_callback=person) as mcp:
            return [
                (await mcp.call_tool("forget", {"confirm": True})).structured_content["forgotten"] for _ in range(2)
            ]

    assert asyncio.run(use()) == [0, 1] and not memory.summary()


def test_the_tools_serve_a_langchain_agent_of_the_users_own(tmp_path):
    with stand_in() as server, Assistant(tap_scene(tmp_path)) as robot:
        server.script = [calls(ON), says("Fine.")]
        agent = create_agent(ChatOpenAI(model="any", base_url=server.url, api_key="none"), robot.langchain_tools())
        result = json.loads(agent.invoke({"messages": ["water, please"]})["messages"][-2].content)
        assert result["success"] and "is on" in result["report"] and openness(robot, "lever") > 0.9
