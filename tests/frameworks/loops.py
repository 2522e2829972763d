"""Each framework's real agent loop, driven by a model that makes scripted calls, one a turn.

Where a run pauses for approval, `approve` gets the call's arguments and plays the person.
"""

import asyncio
import base64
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
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.runtime import get_runtime
from langgraph.types import Command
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
    media: list[tuple[str, bytes]] = field(default_factory=list)

    def add_url(self, url):
        media_type, data = url.removeprefix("data:").split(";base64,")
        self.media.append((media_type, base64.b64decode(data)))


class LangChain:
    export = staticmethod(to_langchain.export)
    context_type = dict

    @staticmethod
    def user_context(config):
        return get_runtime().context

    def run(self, tools, calls, context=None, approve=None):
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
        model = Model(messages=iter([*turns, AIMessage("done")]))
        agent = create_agent(model, tools, checkpointer=InMemorySaver() if approve else None)
        options = {"config": {"configurable": {"thread_id": "1"}}, "context": context}
        state = self.invoke(agent, {"messages": ["go"]}, options)
        while "__interrupt__" in state:
            (asked,) = state["__interrupt__"][0].value["action_requests"]
            decision = {"type": "approve" if approve(asked["args"]) else "reject"}
            state = self.invoke(agent, Command(resume={"decisions": [decision]}), options)
        assert state["messages"][-1].content == "done"
        results = [m for m in state["messages"] if isinstance(m, ToolMessage)]
        seen.answers = [str(m.text) for m in results]
        seen.failed = [m.status == "error" for m in results]
        files = [block for m in results for block in m.content_blocks if "base64" in block]
        seen.media = [(block["mime_type"], base64.b64decode(block["base64"])) for block in files]
        return seen

    def invoke(self, agent, state, options):
        return agent.invoke(state, **options)


class LangChainAsync(LangChain):
    def invoke(self, agent, state, options):
        return asyncio.run(agent.ainvoke(state, **options))


class PydanticAI:
    export = staticmethod(to_pydantic_ai.export)
    context_type = pydantic_ai.RunContext

    @staticmethod
    def user_context(context):
        return context.deps

    def run(self, tools, calls, context=None, approve=None):
        seen = Seen(failed=[])
        requests = [pydantic_ai.ToolCallPart(*call, str(i)) for i, call in enumerate(calls)]
        turns = iter([*requests, pydantic_ai.TextPart("done")])

        def model(messages, info):
            seen.schemas = {t.name: t.parameters_json_schema for t in info.function_tools}
            for part in messages[-1].parts:
                if isinstance(part, pydantic_ai.ToolReturnPart):
                    seen.answers.append(part.model_response_str(wrap_if_error=False))
                    seen.failed.append(part.outcome != "success")
                    seen.media += [(file.media_type, file.data) for file in part.files]
            return pydantic_ai.ModelResponse([next(turns)])

        outputs = [str, pydantic_ai.DeferredToolRequests]
        agent = pydantic_ai.Agent(FunctionModel(model), tools=tools, output_type=outputs)
        run = asyncio.run(agent.run("go", deps=context))
        while run.output != "done":
            answers = {c.tool_call_id: approve(c.args_as_dict()) for c in run.output.approvals}
            resumed = agent.run(
                message_history=run.all_messages(),
                deferred_tool_results=pydantic_ai.DeferredToolResults(approvals=answers),
                deps=context,
            )
            run = asyncio.run(resumed)
        return seen


class OpenAIAgents:
    export = staticmethod(to_agents.export)
    context_type = agents.RunContextWrapper

    @staticmethod
    def user_context(context):
        return context.context

    def run(self, tools, calls, context=None, approve=None):
        turns = [[function_call(*call, call_id=str(i))] for i, call in enumerate(calls)]
        model = ScriptedModel([*turns, [assistant_message("done")]])
        agent = agents.Agent(name="agent", model=model, tools=tools)
        result = asyncio.run(agents.Runner.run(agent, "go", context=context, max_turns=20))
        while result.interruptions:
            state, (asked,) = result.to_state(), result.interruptions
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


class Genkit:
    export = staticmethod(to_genkit.export)
    context_type = genkit.ToolRunContext

    @staticmethod
    def user_context(context):
        return context.context["app"]

    def run(self, tools, calls, context=None, approve=None):
        seen = Seen()
        requests = [genkit.Part.from_tool_request(*c, ref=str(i)) for i, c in enumerate(calls)]
        turns = iter([*requests, genkit.Part.from_text("done")])

        async def model(request: genkit.ModelRequest, _: genkit.ActionRunContext):
            seen.schemas = {t.name: t.input_schema for t in request.tools}
            for part in request.messages[-1].content:
                if part.tool_response:
                    output = part.tool_response.output
                    seen.answers.append(output if isinstance(output, str) else json.dumps(output))
                    for extra in part.tool_response.content or ():
                        seen.add_url(genkit.Part.model_validate(extra).media.url)
            return genkit.ModelResponse(message=genkit.Message(role="model", content=[next(turns)]))

        # In its dev environment, and only there, Genkit starts a server and exports traces.
        with mock.patch.dict(os.environ, GENKIT_ENV="prod"):
            ai = genkit.Genkit()
            ai.define_model("scripted", model)
            options = {"model": "scripted", "tools": tools, "context": {"app": context}}
            reply = asyncio.run(ai.generate(prompt="go", **options))
            while reply.interrupts:
                (asked,) = reply.interrupts
                if approve(asked.tool_request.input):
                    answer = {"resume_restart": genkit.restart_tool(interrupt=asked)}
                else:
                    answer = {"resume_respond": genkit.respond_to_interrupt("No.", interrupt=asked)}
                reply = asyncio.run(ai.generate(messages=reply.messages, **answer, **options))
            assert reply.text == "done"
        return seen


LOOPS = {
    "langchain": LangChain(),
    "langchain-async": LangChainAsync(),
    "pydantic-ai": PydanticAI(),
    "openai-agents": OpenAIAgents(),
    "genkit": Genkit(),
}
