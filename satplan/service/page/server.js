// Every request to the service. Streams and downloads use fetch too: only it can carry the token.
import { byId } from "./elements.js";

const TOKEN = "satplan.1.token";
const RETRY_MILLISECONDS = 1000;
let asking = null;

export class Refusal extends Error {}

export async function request(path, { method = "GET", body, mayAsk = true } = {}) {
  const token = sessionStorage.getItem(TOKEN);
  const headers = {
    ...(token && { Authorization: `Bearer ${token}` }),
    ...(body && { "Content-Type": "application/json" }),
  };
  const response = await fetch(`api/${path}`, { method, headers, body: JSON.stringify(body) });
  if (response.status === 401 && mayAsk && (await (asking ??= askForToken(token !== null)))) {
    return request(path, { method, body });
  }
  if (!response.ok) throw new Refusal(await complaint(response));
  return response;
}

export const json = async (path, options) => (await request(path, options)).json();
export const text = async (path) => (await request(path)).text();

// Gives the finished job. Jobs outlive a restart of the server, so a broken stream is reopened.
export async function follow(id, onProgress, onSilence) {
  for (;;) {
    try {
      for await (const { event, data } of events(await request(`jobs/${id}/events`))) {
        if (event === "done") return JSON.parse(data);
        if (event === "progress") onProgress(JSON.parse(data));
      }
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    onSilence();
    await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
  }
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (pending + chunk.value).split("\n\n");
    pending = blocks.pop();
    for (const block of blocks) {
      const fields = block.matchAll(/^(event|data): ?([^\n]*)/gm);
      yield Object.fromEntries([...fields].map(([, name, value]) => [name, value]));
    }
  }
}

function askForToken(refused) {
  const dialog = byId("sign-in");
  byId("refused").hidden = !refused;
  byId("token").value = dialog.returnValue = "";
  dialog.showModal();
  return new Promise((answer) => {
    dialog.onclose = () => {
      if (dialog.returnValue) sessionStorage.setItem(TOKEN, byId("token").value.trim());
      asking = null;
      answer(Boolean(dialog.returnValue));
    };
  });
}

async function complaint(response) {
  const { detail } = await response.json().catch(() => ({}));
  if (!Array.isArray(detail)) return detail ?? `The server answered ${response.status}.`;
  return detail.map(({ loc, msg }) => [...loc.slice(1, 2), msg].join(": ")).join("\n");
}
