// An editor on the official SDK. It runs a task, cancels a second, loads the
// session again, and prints a line for each thing that it sees.
import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";

const [command, ...args]: string[] = process.argv.slice(2);
const agent = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
const where: acp.NewSessionRequest = { cwd: process.cwd(), mcpServers: [] };
let onText = (_text: string): void => {};

await acp
  .client({ name: "test" })
  .onRequest("session/request_permission", ({ params }) => {
    console.log("permission", params.toolCall.title);
    const once = params.options.find((option) => option.kind === "allow_once")!;
    return { outcome: { outcome: "selected", optionId: once.optionId } };
  })
  .onNotification("session/update", ({ params: { update } }) => {
    console.log(update.sessionUpdate, JSON.stringify(update));
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") onText(update.content.text);
  })
  .connectWith(acp.ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout)), async (peer) => {
    await peer.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
    const { sessionId } = await peer.request("session/new", where);
    await peer.request("session/set_mode", { sessionId, modeId: "ask" });
    const prompt = async (text: string): Promise<void> => {
      const { stopReason } = await peer.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
      console.log("stopped", stopReason);
    };

    await prompt("fix it");
    onText = (text) => void (text === "stalling" && peer.notify("session/cancel", { sessionId }));
    await prompt("wait");
    onText = () => {};
    await peer.request("session/load", { sessionId, ...where });
  });
agent.stdin.end();
