import asyncio

from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.adk.tools import ToolContext
from google.genai import types

from standard_tool.integrations.adk import export
from tests.frameworks.loops import FORBIDDEN, Seen, as_text, replies


class Loop:
    export = staticmethod(export)
    context_type = ToolContext

    def user_context(self, context):
        """ADK copies a session's state, so a program looks its own objects up by the user."""
        return self.users[context.user_id]

    def run(self, tools, calls, context=None, approve=None, forbids=None):
        seen, self.users = Seen(failed=[]), {"ada": context}
        requests = [
            [types.Part(function_call={"name": n, "args": a, "id": i}) for n, a, i in reply]
            for reply in replies(calls)
        ]
        turns = iter([*requests, [types.Part(text="done")]])

        class Model(BaseLlm):
            async def generate_content_async(self, request, stream=False):
                for tool in request.config.tools[0].function_declarations:
                    seen.schemas[tool.name] = tool.parameters_json_schema
                    seen.output_schemas[tool.name] = tool.response_json_schema
                for part in request.contents[-1].parts:
                    if result := part.function_response:
                        output = result.response
                        seen.failed.append("error" in output)
                        seen.answers.append(
                            as_text(output.get("error", output.get("result", output)))
                        )
                        blobs = [each.inline_data for each in result.parts or ()]
                        seen.media += [(blob.mime_type, blob.data) for blob in blobs]
                yield LlmResponse(content=types.ModelContent(next(turns)))

        def guard(tool, args, tool_context):
            return {"error": FORBIDDEN} if forbids and forbids(args) else None

        async def converse():
            model = Model(model="scripted")
            agent = LlmAgent(name="agent", model=model, tools=tools, before_tool_callback=guard)
            runner = InMemoryRunner(agent)
            session = await runner.session_service.create_session(
                app_name=runner.app_name, user_id="ada"
            )
            parts = [types.Part(text="go")]
            while parts:
                message, parts = types.UserContent(parts), []
                events = runner.run_async(user_id="ada", session_id=session.id, new_message=message)
                async for event in events:
                    if report := (event.custom_metadata or {}).get("progress"):
                        seen.add_progress(report)
                    for call in event.get_function_calls():
                        if call.name == "adk_request_confirmation":
                            yes = {"confirmed": approve(call.args["originalFunctionCall"]["args"])}
                            answer = {"name": call.name, "id": call.id, "response": yes}
                            parts.append(types.Part(function_response=answer))
            assert event.content.parts[0].text == "done"

        asyncio.run(converse())
        return seen
