import asyncio
import json

import agents
from agents.testing import ScriptedModel, assistant_message, function_call

from standard_tool.integrations.openai_agents import export
from tests.frameworks.loops import FORBIDDEN, Seen, replies


class Loop:
    export = staticmethod(export)
    context_type = agents.RunContextWrapper

    @staticmethod
    def user_context(context):
        return context.context

    def run(self, tools, calls, context=None, approve=None, forbids=None):
        @agents.tool_input_guardrail
        def guard(data):
            if forbids(json.loads(data.context.tool_arguments)):
                return agents.ToolGuardrailFunctionOutput.reject_content(FORBIDDEN)
            return agents.ToolGuardrailFunctionOutput.allow()

        for tool in tools if forbids else ():
            tool.tool_input_guardrails = [guard]
        turns = [[function_call(n, a, call_id=i) for n, a, i in each] for each in replies(calls)]
        model = ScriptedModel([*turns, [assistant_message("done")]])
        agent = agents.Agent(name="agent", model=model, tools=tools)
        result = asyncio.run(agents.Runner.run(agent, "go", context=context, max_turns=20))
        while result.interruptions:
            state = result.to_state()
            for asked in result.interruptions:
                (state.approve if approve(json.loads(asked.arguments)) else state.reject)(asked)
            result = asyncio.run(agents.Runner.run(agent, state))
        assert result.final_output == "done"
        seen = Seen({t.name: t.params_json_schema for t in model.last_call.tools})
        for item in model.last_call.input:
            if item.get("type") == "function_call_output":
                output = item["output"]
                parts = [{"text": output}] if isinstance(output, str) else output
                seen.answers.append("".join(part.get("text", "") for part in parts))
                for part in parts:
                    if url := part.get("image_url") or part.get("file_data"):
                        seen.add_url(url)
        return seen
