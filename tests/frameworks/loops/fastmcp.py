import asyncio
import base64
import json
from contextlib import asynccontextmanager

import fastmcp
from fastmcp.client.elicitation import ElicitResult
from fastmcp.exceptions import ToolError
from fastmcp.server.middleware import Middleware

from standard_tool.integrations.fastmcp import export
from tests.frameworks.loops import FORBIDDEN, Seen, replies


class Loop:
    """FastMCP has no model, so its own client makes the calls."""

    export = staticmethod(export)
    context_type = fastmcp.Context

    @staticmethod
    def user_context(context):
        return context.lifespan_context["app"]

    def run(self, tools, calls, context=None, approve=None, forbids=None, **client_options):
        seen = Seen(failed=[])

        class Guard(Middleware):
            async def on_call_tool(self, request, call_next):
                if forbids and forbids(request.message.arguments):
                    raise ToolError(FORBIDDEN)
                return await call_next(request)

        @asynccontextmanager
        async def lifespan(_):
            yield {"app": context}

        async def answer(message, *_):
            is_yes = approve(json.loads(message.partition("\n")[2]))
            return ElicitResult(action="accept" if is_yes else "decline", content={})

        async def on_progress(*report):
            seen.progress.append(report)

        async def converse():
            server = fastmcp.FastMCP(tools=tools, middleware=[Guard()], lifespan=lifespan)
            handlers = {"elicitation_handler": approve and answer, "progress_handler": on_progress}
            async with fastmcp.Client(server, **handlers, **client_options) as client:
                for tool in await client.list_tools():
                    seen.schemas[tool.name] = tool.input_schema
                    seen.output_schemas[tool.name] = tool.output_schema
                for reply in replies(calls):
                    running = (client.call_tool(n, a, raise_on_error=False) for n, a, _ in reply)
                    for result in await asyncio.gather(*running):
                        text, *files = result.content
                        seen.answers.append(text.text)
                        seen.failed.append(result.is_error)
                        for file in (getattr(each, "resource", each) for each in files):
                            data = getattr(file, "blob", None) or file.data
                            seen.media.append((file.mime_type, base64.b64decode(data)))

        asyncio.run(converse())
        return seen
