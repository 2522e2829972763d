import asyncio
import warnings

from llama_index.core.agent.workflow import FunctionAgent, ToolCallResult
from llama_index.core.base.llms.types import ChatMessage, ToolCallBlock
from llama_index.core.llms.mock import MockFunctionCallingLLM
from llama_index.core.tools import ToolOutput
from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent
from pydantic import PydanticDeprecationWarning

from standard_tool.integrations.llamaindex import export
from tests.frameworks.loops import FORBIDDEN, Seen, replies


class Loop:
    export = staticmethod(export)
    context_type = Context

    def user_context(self, context):
        return self.app if isinstance(context, Context) else None

    def answer(self, question, is_yes):
        return HumanResponseEvent(response="yes" if is_yes else "no", call=question.call)

    def run(self, tools, calls, context=None, approve=None, forbids=None):
        seen, self.app = Seen(failed=[]), context
        requests = [
            [ToolCallBlock(tool_name=n, tool_kwargs=a, tool_call_id=i) for n, a, i in reply]
            for reply in replies(calls)
        ]
        turns = iter([*(ChatMessage(role="assistant", blocks=each) for each in requests)])

        def model(messages, tools=tools, **_):  # The lowest version passes no tools.
            seen.schemas = {t.metadata.name: t.metadata.get_parameters_dict() for t in tools}
            if reply := next(turns, None):
                return reply
            results = [message for message in messages if message.role == "tool"]
            for result in sorted(results, key=lambda m: int(m.additional_kwargs["tool_call_id"])):
                text, *files = result.blocks
                seen.answers.append(text.text)
                for file in files:
                    media_type = getattr(file, f"{file.block_type}_mimetype")
                    data = getattr(file, f"resolve_{file.block_type}")().read()
                    seen.media.append((media_type, data))
            return ChatMessage(role="assistant", content="done")

        class Agent(FunctionAgent):
            async def _call_tool(self, ctx, tool, tool_input):
                if forbids and forbids(tool_input):
                    return ToolOutput(tool.metadata.name, FORBIDDEN, raw_input=tool_input)
                return await super()._call_tool(ctx, tool, tool_input)

        async def converse():
            llm = MockFunctionCallingLLM(response_generator=model, is_chat_model=True)
            running = Agent(llm=llm, tools=tools, timeout=120).run("go")
            async for event in running.stream_events():
                if isinstance(event, InputRequiredEvent):
                    running.ctx.send_event(self.answer(event, approve(event.arguments)))
                elif isinstance(event, ToolCallResult):
                    seen.failed.append(event.tool_output.is_error)
                elif "done" in event:
                    seen.add_progress(event)
            assert str(await running) == "done"

        # LlamaIndex inspects every attribute of its agents, the deprecated ones too.
        with warnings.catch_warnings(action="ignore", category=PydanticDeprecationWarning):
            asyncio.run(converse())
        return seen
