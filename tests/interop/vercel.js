// List and call a server's tools as the Vercel AI SDK's agents do. test_clients.py judges the report.
import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport as Stdio } from "@ai-sdk/mcp/mcp-stdio";

const { server, legacy, calls } = JSON.parse(process.argv[2]);
const client = await createMCPClient({
  transport: server.url ? { type: "http", url: server.url } : new Stdio(server),
  protocolVersionDiscovery: !legacy,
});
try {
  const tools = await client.tools();
  const results = [];
  for (const [name, input] of calls) {
    const reply = await tools[name].execute(input, { toolCallId: name, messages: [] });
    results.push(reply.isError ? { error: reply.content[0].text } : { data: reply.structuredContent });
  }
  const listed = Object.entries(tools).map(([name, tool]) => ({
    name,
    description: tool.description,
    input: tool.inputSchema.jsonSchema,
  }));
  console.log(JSON.stringify({ listed, results }));
} finally {
  await client.close();
}
