import asyncio

import pydantic_ai
from pydantic_ai.models.function import FunctionModel

from standard_tool.integrations.pydantic_ai import export
from tests.frameworks.loops import FORBIDDEN, Seen, replies


class Loop:
    export = staticmethod(export)
    context_type = pydantic_ai.RunContext

    @staticmethod
    def user_context(context):
        return context.deps

    def run(self, tools, calls, context=None, approve=None, forbids=None):
        seen = Seen(failed=[])
        requests = [[pydantic_ai.ToolCallPart(*call) for call in each] for each in replies(calls)]
        turns = iter([*requests, [pydantic_ai.TextPart("done")]])

        def model(messages, info):
            seen.schemas = {t.name: t.parameters_json_schema for t in info.function_tools}
            seen.output_schemas = {
                t.name: t.return_schema for t in (each.tool_def for each in tools)
            }
            for part in messages[-1].parts:
                if isinstance(part, pydantic_ai.ToolReturnPart):
                    seen.answers.append(part.model_response_str(wrap_if_error=False))
                    seen.failed.append(part.outcome != "success")
                    seen.media += [(file.media_type, file.data) for file in part.files]
            return pydantic_ai.ModelResponse(next(turns))

        class Guarded(pydantic_ai.WrapperToolset):
            async def call_tool(self, name, arguments, *rest):
                if forbids and forbids(arguments):
                    return FORBIDDEN
                return await super().call_tool(name, arguments, *rest)

        agent = pydantic_ai.Agent(
            FunctionModel(model),
            toolsets=[Guarded(pydantic_ai.FunctionToolset(tools))],
            output_type=[str, pydantic_ai.DeferredToolRequests],
        )

        async def finish(*prompt, **options):
            async with agent.iter(*prompt, deps=context, **options) as run:
                async for node in run:
                    if agent.is_call_tools_node(node):
                        async with node.stream(run.ctx) as events:
                            async for event in events:
                                if isinstance(event, pydantic_ai.CustomEvent):
                                    seen.add_progress(vars(event))
            return run.result

        run = asyncio.run(finish("go"))
        while run.output != "done":
            answers = {c.tool_call_id: approve(c.args_as_dict()) for c in run.output.approvals}
            results = pydantic_ai.DeferredToolResults(approvals=answers)
            history = run.all_messages()
            run = asyncio.run(finish(message_history=history, deferred_tool_results=results))
        return seen
