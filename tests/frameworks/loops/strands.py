import json

import strands
from strands.hooks import BeforeToolCallEvent
from strands.models import Model

from standard_tool.integrations.strands import export
from tests.frameworks.loops import FORBIDDEN, Seen, replies


class Loop:
    export = staticmethod(export)
    context_type = strands.ToolContext

    @staticmethod
    def user_context(context):
        return context.invocation_state["app"]

    def run(self, tools, calls, context=None, approve=None, forbids=None):
        seen, turns = Seen(failed=[]), iter(replies(calls))

        def read(result):
            blocks = result["content"]
            seen.answers.append("".join(block.get("text", "") for block in blocks))
            seen.failed.append(result["status"] == "error")
            for block in blocks:
                if file := block.get("image") or block.get("document"):
                    kind = "image" if "image" in block else "application"
                    seen.media.append((f"{kind}/{file['format']}", file["source"]["bytes"]))

        class Scripted(Model):
            update_config = structured_output = None

            def get_config(self):
                return {}

            async def stream(self, messages, tool_specs=None, *_, **__):
                for spec in tool_specs:
                    seen.schemas[spec["name"]] = spec["inputSchema"]["json"]
                    seen.output_schemas[spec["name"]] = spec.get("outputSchema", {}).get("json")
                for block in messages[-1]["content"]:
                    if "toolResult" in block:
                        read(block["toolResult"])
                yield {"messageStart": {"role": "assistant"}}
                for name, arguments, id in (reply := next(turns, [])):
                    yield {
                        "contentBlockStart": {"start": {"toolUse": {"name": name, "toolUseId": id}}}
                    }
                    yield {
                        "contentBlockDelta": {
                            "delta": {"toolUse": {"input": json.dumps(arguments)}}
                        }
                    }
                    yield {"contentBlockStop": {}}
                if not reply:
                    yield {"contentBlockDelta": {"delta": {"text": "done"}}}
                    yield {"contentBlockStop": {}}
                yield {"messageStop": {"stopReason": "tool_use" if reply else "end_turn"}}

        def on_event(tool_stream_event=None, **_):
            if tool_stream_event and "done" in tool_stream_event["data"]:
                seen.add_progress(tool_stream_event["data"])

        def guard(event):
            if forbids and forbids(event.tool_use["input"]):
                event.cancel_tool = FORBIDDEN

        agent = strands.Agent(Scripted(), tools=tools, callback_handler=on_event)
        agent.hooks.add_callback(BeforeToolCallEvent, guard)
        result = agent("go", invocation_state={"app": context})
        while result.stop_reason == "interrupt":
            answers = [
                {"interruptId": asked.id, "response": approve(asked.reason["arguments"])}
                for asked in result.interrupts
            ]
            prompt = [{"interruptResponse": answer} for answer in answers]
            result = agent(prompt, invocation_state={"app": context})
        assert str(result).strip() == "done"
        return seen
