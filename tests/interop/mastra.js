// List and call a server's tools as Mastra's agents do. test_clients.py judges the report.
import { standardSchemaToJSONSchema } from "@mastra/core/schema";
import { isValidationError } from "@mastra/core/tools";
import { MCPClient } from "@mastra/mcp";

const { server, legacy, calls } = JSON.parse(process.argv[2]);
const shop = {
  ...(server.url ? { url: new URL(server.url) } : server),
  protocolVersion: legacy ? "legacy" : "2026-07-28",
};
const client = new MCPClient({ servers: { shop }, timeout: 180_000 });
try {
  const { shop: tools } = await client.listToolsets();
  const results = [];
  for (const [name, input] of calls) {
    try {
      // Mastra checks input and output against our schemas itself, and returns what it finds.
      const data = await tools[name].execute(input, {});
      results.push(isValidationError(data) ? { error: data.message } : { data });
    } catch (error) {
      results.push({ error: error.message });
    }
  }
  const listed = Object.entries(tools).map(([name, tool]) => ({
    name,
    description: tool.description,
    input: standardSchemaToJSONSchema(tool.inputSchema, { io: "input" }),
  }));
  console.log(JSON.stringify({ listed, results }));
} finally {
  await client.disconnect();
}
