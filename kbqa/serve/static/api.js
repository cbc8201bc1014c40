import { h, queryString } from "./dom.js";

// The token travels only in a header. A link may bring it after the #, which no server or log sees.
const KEY = "kbqa-token";
const brought = /^#token=(.+)/.exec(location.hash);
if (brought) {
  history.replaceState(null, "", location.pathname + location.search);
  localStorage.setItem(KEY, new URLSearchParams(`token=${brought[1].replaceAll("+", "%2B")}`).get("token"));
}

export function send(url, options = {}) {
  const token = localStorage.getItem(KEY);
  const isSendable = token && /^[!-~]+$/.test(token);
  return fetch(url, { ...options, headers: { ...options.headers, ...(isSendable && { Authorization: `Bearer ${token}` }) } });
}

export async function reply(path, parameters = {}, signal = null) {
  const response = await send(path + queryString(parameters), { signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  throw Object.assign(new Error(body?.error?.message ?? `The server replied ${response.status}.`), { status: response.status });
}

export const get = async (...request) => (await reply(...request)).json();

export function tokenForm(retry) {
  const input = h("input", { type: "password", "aria-label": "Token", autocomplete: "current-password", required: true });
  const submit = (event) => {
    event.preventDefault();
    localStorage.setItem(KEY, input.value.trim());
    retry();
  };
  const heading = localStorage.getItem(KEY) ? "That token was not accepted" : "This server needs a token";
  return h("div", { class: "card" },
    h("section", {}, h("h2", { class: "headline declined" }, heading),
      h("p", { class: "quiet" }, "Ask the person who runs it. This browser will remember it.")),
    h("form", { class: "row", submit }, input, h("button", { class: "primary" }, "Continue")));
}
