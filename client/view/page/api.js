// Calls to gvctl, and through it to the daemon.
import { state, update } from "./state.js";

export class Refusal extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Gives a JSON reply as an object, and any other as an ArrayBuffer.
export async function call(name, body = {}) {
  const headers = { "X-Token": location.hash.slice(1) };
  let reply;
  try {
    const response = await fetch(`api/${name}`, { method: "POST", headers, body: JSON.stringify(body) });
    const isJson = response.headers.get("Content-Type") === "application/json";
    reply = await (isJson ? response.json() : response.arrayBuffer());
  } catch {
    throw new Refusal({
      code: "closed",
      message: "Run gvctl view again, and open the address that it prints.",
    });
  }
  if (reply.ok === false && reply.error) throw new Refusal(reply.error);
  return reply;
}

export const request = (cmd, members = {}) => call("request", { cmd, ...members });

// Repeats a step for ever. An absent daemon is the status poll's to report.
export async function repeat(step, pause) {
  for (;;) {
    try {
      await step();
      if (pause) await sleep(pause);
    } catch (error) {
      if (!(error instanceof Refusal)) reportError(error);
      await sleep(500);
    }
  }
}

// A daemon may be silent for a moment; after this long the user is told.
const PATIENCE_MS = 3000;

export async function refresh() {
  const silent = { code: "silent", message: "It may be busy or hung." };
  const timer = setTimeout(() => update({ status: null, problem: silent }), PATIENCE_MS);
  try {
    const status = await request("status");
    if (!state.tables) update({ tables: await call("tables") });
    if (!state.status) update({ described: (await request("describe")).settings });
    if (status.generation !== state.status?.generation) update({ settings: (await request("get")).settings });
    update({ status, problem: null });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    update({ status: null, problem: error });
  } finally {
    clearTimeout(timer);
  }
}

// A request that changes something, after which the page shows the outcome.
export async function command(cmd, members) {
  try {
    return await request(cmd, members);
  } finally {
    await refresh();
  }
}

export const change = (settings) => command("set", { settings });

// The pipeline, with this stage in it.
export const withStage = (stage) => [...new Set([...state.settings.pipeline, stage])];
