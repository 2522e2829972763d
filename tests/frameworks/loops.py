"""Each framework's real agent loop, driven by a model that makes scripted calls, one a turn."""

import asyncio
import json
import os
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

import agents
import genkit
import pydantic_ai
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.runtime import get_runtime
from pydantic_ai.models.function import FunctionModel

from standard_tool.integrations import (
    genkit as to_genkit,
    langchain as to_langchain,
    openai_agents as to_agents,
    pydantic_ai as to_pydantic_ai,
)


@dataclass
class Seen:
    """What the model was given."""

    schemas: dict[str, Any] = field(default_factory=dict)
    answers: list[str] = field(default_factory=list)
    failed: list[bool] | None = None
    """None where the framework has no way to mark an error."""


class LangChain:
    export = staticmethod(to_langchain.export)
    context_type = dict

    @staticmethod
    def user_context(config):
        return get_runtime().context

    def run(self, tools, calls, context=None):
        seen = Seen()

        class Model(GenericFakeChatModel):
            def bind_tools(self, tools, **_):
                for function in (convert_to_openai_tool(t)["function"] for t in tools):
                    seen.schemas[function["name"]] = function["parameters"]
                return self

        turns = [
            AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": str(i)}])
            for i, (name, arguments) in enumerate(calls)
        ]
        agent = create_agent(Model(messages=iter([*turns, AIMessage("done")])), tools)
        messages = self.invoke(agent, {"messages": ["go"]}, context)["messages"]
        assert messages[-1].content == "done"
        results = [m for m in messages if isinstance(m, ToolMessage)]
        seen.answers = [m.content for m in results]
        seen.failed = [m.status == "error" for m in results]
        return seen

    def invoke(self, agent, state, context):
        return agent.invoke(state, context=context)


class LangChainAsync(LangChain):
    def invoke(self, agent, state, context):
        return asyncio.run(agent.ainvoke(state, context=context))


class PydanticAI:
    export = staticmethod(to_pydantic_ai.export)
    context_type = pydantic_ai.RunContext

    @staticmethod
    def user_context(context):
        return context.deps

    def run(self, tools, calls, context=None):
        seen = Seen(failed=[])
        turns = iter([*(pydantic_ai.ToolCallPart(*c) for c in calls), pydantic_ai.TextPart("done")])

        def model(messages, info):
            seen.schemas = {t.name: t.parameters_json_schema for t in info.function_tools}
            for part in messages[-1].parts:
                if isinstance(part, pydantic_ai.ToolReturnPart):
                    seen.answers.append(part.model_response_str(wrap_if_error=False))
                    seen.failed.append(part.outcome != "success")
            return pydantic_ai.ModelResponse([next(turns)])

        agent = pydantic_ai.Agent(FunctionModel(model), tools=tools)
        assert asyncio.run(agent.run("go", deps=context)).output == "done"
        return seen


class OpenAIAgents:
    export = staticmethod(to_agents.export)
    context_type = agents.RunContextWrapper

    @staticmethod
    def user_context(context):
        return context.context

    def run(self, tools, calls, context=None):
        turns = [[function_call(*call, call_id=str(i))] for i, call in enumerate(calls)]
        model = ScriptedModel([*turns, [assistant_message("done")]])
        agent = agents.Agent(name="agent", model=model, tools=tools)
        result = asyncio.run(agents.Runner.run(agent, "go", context=context, max_turns=20))
        assert result.final_output == "done"
        last = model.last_call
        return Seen(
            {t.name: t.params_json_schema for t in last.tools},
            [item["output"] for item in last.input if item.get("type") == "function_call_output"],
        )


class Genkit:
    export = staticmethod(to_genkit.export)
    context_type = genkit.ToolRunContext

    @staticmethod
    def user_context(context):
        return context.context["app"]

    def run(self, tools, calls, context=None):
        seen = Seen()
        requests = [genkit.Part.from_tool_request(*c, ref=str(i)) for i, c in enumerate(calls)]
        turns = iter([*requests, genkit.Part.from_text("done")])

        async def model(request: genkit.ModelRequest, _: genkit.ActionRunContext):
            seen.schemas = {t.name: t.input_schema for t in request.tools}
            for part in request.messages[-1].content:
                if part.tool_response:
                    output = part.tool_response.output
                    seen.answers.append(output if isinstance(output, str) else json.dumps(output))
            return genkit.ModelResponse(message=genkit.Message(role="model", content=[next(turns)]))

        # In its dev environment, and only there, Genkit starts a server and exports traces.
        with mock.patch.dict(os.environ, GENKIT_ENV="prod"):
            ai = genkit.Genkit()
            ai.define_model("scripted", model)
            run = ai.generate(model="scripted", prompt="go", tools=tools, context={"app": context})
            assert asyncio.run(run).text == "done"
        return seen


LOOPS = {
    "langchain": LangChain(),
    "langchain-async": LangChainAsync(),
    "pydantic-ai": PydanticAI(),
    "openai-agents": OpenAIAgents(),
    "genkit": Genkit(),
}
