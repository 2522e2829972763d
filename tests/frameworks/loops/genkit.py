import asyncio
import os
from unittest import mock

import genkit
from genkit.middleware import BaseMiddleware

from standard_tool.integrations.genkit import export
from tests.frameworks.loops import FORBIDDEN, Seen, as_text, replies


class Loop:
    export = staticmethod(export)
    context_type = genkit.ToolRunContext

    @staticmethod
    def user_context(context):
        return context.context["app"]

    def run(self, tools, calls, context=None, approve=None, forbids=None):
        seen = Seen()
        requests = [
            [genkit.Part.from_tool_request(n, a, ref=i) for n, a, i in each]
            for each in replies(calls)
        ]
        turns = iter([*requests, [genkit.Part.from_text("done")]])

        async def model(request: genkit.ModelRequest, _: genkit.ActionRunContext):
            seen.schemas = {t.name: t.input_schema for t in request.tools}
            seen.output_schemas = {t.name: t.output_schema for t in request.tools}
            for part in request.messages[-1].content:
                if part.tool_response:
                    output = part.tool_response.output
                    seen.answers.append(as_text(output))
                    for extra in part.tool_response.content or ():
                        seen.add_url(genkit.Part.model_validate(extra).media.url)
            return genkit.ModelResponse(message=genkit.Message(role="model", content=next(turns)))

        class Guard(BaseMiddleware):
            async def wrap_tool(self, params, run, next_fn):
                if forbids(params.tool_request_part.tool_request.input):
                    return genkit.response(FORBIDDEN)
                return await next_fn(params, run)

        # In its dev environment, and only there, Genkit starts a server and exports traces.
        with mock.patch.dict(os.environ, GENKIT_ENV="prod"):
            ai = genkit.Genkit()
            ai.define_model("scripted", model)
            options = {"model": "scripted", "tools": tools, "context": {"app": context}}
            options["use"] = [Guard()] if forbids else None
            reply = asyncio.run(ai.generate(prompt="go", **options))
            while reply.interrupts:
                yes = [each for each in reply.interrupts if approve(each.tool_request.input)]
                no = [each for each in reply.interrupts if each not in yes]
                answer = {
                    "resume_restart": [genkit.restart_tool(interrupt=each) for each in yes],
                    "resume_respond": [genkit.respond_to_interrupt("No.", interrupt=n) for n in no],
                }
                reply = asyncio.run(ai.generate(messages=reply.messages, **answer, **options))
            assert reply.text == "done"
        return seen
