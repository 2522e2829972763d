import asyncio
import base64

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.runtime import get_runtime
from langgraph.types import Command

from standard_tool.integrations.langchain import export
from tests.frameworks.loops import FORBIDDEN, Seen, replies


class Guard(AgentMiddleware):
    def __init__(self, forbids):
        self.forbids = forbids

    def refusal(self, call):
        return self.forbids(call["args"]) and ToolMessage(FORBIDDEN, tool_call_id=call["id"])

    def wrap_tool_call(self, request, handler):
        return self.refusal(request.tool_call) or handler(request)

    async def awrap_tool_call(self, request, handler):
        return self.refusal(request.tool_call) or await handler(request)


class Loop:
    export = staticmethod(export)
    context_type = dict

    @staticmethod
    def user_context(config):
        return get_runtime().context

    def run(self, tools, calls, context=None, approve=None, forbids=None):
        seen = Seen()

        class Model(GenericFakeChatModel):
            def bind_tools(self, tools, **_):
                for function in (convert_to_openai_tool(t)["function"] for t in tools):
                    seen.schemas[function["name"]] = function["parameters"]
                return self

        turns = [
            AIMessage("", tool_calls=[{"name": n, "args": a, "id": i} for n, a, i in reply])
            for reply in replies(calls)
        ]
        model = Model(messages=iter([*turns, AIMessage("done")]))
        agent = create_agent(
            model,
            tools,
            middleware=[Guard(forbids)] if forbids else [],
            checkpointer=InMemorySaver() if approve else None,
        )
        options = {"config": {"configurable": {"thread_id": "1"}}, "context": context}
        state = self.invoke(agent, {"messages": ["go"]}, options, seen)
        while "__interrupt__" in state:
            answers = {}
            for question in state["__interrupt__"]:
                (asked,) = question.value["action_requests"]
                decision = {"type": "approve" if approve(asked["args"]) else "reject"}
                answers[question.id] = {"decisions": [decision]}
            state = self.invoke(agent, Command(resume=answers), options, seen)
        assert state["messages"][-1].content == "done"
        results = [m for m in state["messages"] if isinstance(m, ToolMessage)]
        seen.answers = [str(m.text) for m in results]
        seen.failed = [m.status == "error" for m in results]
        files = [block for m in results for block in m.content_blocks if "base64" in block]
        seen.media = [(block["mime_type"], base64.b64decode(block["base64"])) for block in files]
        return seen

    def invoke(self, graph, state, options, seen=None):
        questions = []
        for mode, chunk in self.stream(graph, state, stream_mode=["values", "custom"], **options):
            if mode == "custom":
                seen.add_progress(chunk)
            else:
                state = chunk
                questions += chunk.get("__interrupt__", ())
        return {**state, "__interrupt__": questions} if questions else state

    def stream(self, graph, state, **options):
        return graph.stream(state, **options)


class AsyncLoop(Loop):
    def stream(self, graph, state, **options):
        async def collect():
            return [each async for each in graph.astream(state, **options)]

        return asyncio.run(collect())
