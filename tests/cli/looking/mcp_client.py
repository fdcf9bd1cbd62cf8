"""mcp_client.py LOGWEIR BUNDLE: asks `logweir mcp` through the protocol's official client."""

import asyncio
import json
import sys
from typing import Any

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def call(session: ClientSession, tool: str, /, **arguments: object) -> tuple[bool, Any]:
    """Whether the tool failed, and its data."""
    result = (await session.call_tool(tool, arguments)).model_dump(by_alias=True)
    return result["isError"], json.loads(result["content"][0]["text"])["data"]


async def investigate(session: ClientSession) -> None:
    await session.initialize()
    tools = [tool.model_dump(by_alias=True) for tool in (await session.list_tools()).tools]
    assert {tool["name"] for tool in tools} == {"diagnose", "finding", "search", "object", "around", "sql"}
    assert all(tool["description"] and tool["annotations"]["readOnlyHint"] for tool in tools)

    problem = (await call(session, "diagnose"))[1]["problems"][0]
    assert problem["subject"] == "Deployment pricing/fares" and len(problem["symptoms"]) == 3, problem

    _, first = await call(session, "finding", finding="1.2", limit=100)
    _, second = await call(session, "finding", finding="1.2", limit=100, after=first["next"])
    places = [record["at"] for record in first["records"] + second["records"]]
    assert len(set(places)) == len(places) == 104 and second["next"] is None, places

    _, around = await call(session, "around", at=places[0], context=1)
    assert [record["at"] for record in around["records"] if record.get("marked")] == places[:1], around

    _, about = await call(session, "object", name=problem["subject"], level="warn")
    assert about["objects"][0]["healthy"] is False and "CrashLoopBackOff" in about["objects"][0]["pods"][0]["status"]

    _, found = await call(session, "search", regex="tariff.*loaded", where=["namespace=pricing"])
    assert found["records"][0]["at"].endswith("/fares/3.log:2"), found

    assert (await call(session, "sql", query="SELECT count(*) FROM nodes"))[1]["rows"] == [["2"]]
    has_failed, refusal = await call(session, "sql", query="CREATE TABLE t AS SELECT 1")
    assert has_failed and "only queries" in refusal["error"], refusal


async def main() -> None:
    server = StdioServerParameters(command=sys.argv[1], args=["mcp", sys.argv[2], "--no-config"])
    async with stdio_client(server) as (read, write), ClientSession(read, write) as session:
        await investigate(session)


asyncio.run(main())
