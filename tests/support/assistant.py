"""An assistant, by the protocol's official client."""

import asyncio
import os

os.environ["OTEL_SDK_DISABLED"] = "true"

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


def talk(url, conversation, headers=None, mode="auto", verify=True):
    """Gives what `conversation`, an async function of the client, returns."""

    async def connected():
        async with (
            httpx2.AsyncClient(headers=headers, verify=verify, trust_env=False, timeout=30) as http,
            Client(streamable_http_client(f"{url}mcp", http_client=http), mode=mode) as client,
        ):
            return await conversation(client)

    return asyncio.run(connected())


def call(url, tool, arguments, **options):
    return talk(url, lambda client: client.call_tool(tool, arguments), **options)
