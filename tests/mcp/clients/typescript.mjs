// The official TypeScript client, v1 or v2: `typescript.mjs URL KEY CALLS [MODE]` prints each call's result.
const [url, key, calls, mode] = process.argv.slice(2);
const { Client, StreamableHTTPClientTransport } = mode
  ? await import("@modelcontextprotocol/client")
  : {
      ...(await import("@modelcontextprotocol/sdk/client/index.js")),
      ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
    };

const client = new Client({ name: "tests", version: "1" }, mode ? { versionNegotiation: { mode } } : {});
const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { "X-API-Key": key } } });
await client.connect(transport);
const tools = (await client.listTools()).tools.map((tool) => tool.name);
const results = [];
for (const call of JSON.parse(calls)) results.push(await client.callTool(call));
console.log(JSON.stringify({ version: transport.protocolVersion, tools, results }));
await client.close();
