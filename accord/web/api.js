// The server's HTTP interface. The token travels in a header, so no other site can make the browser send it.

export const session = {
  token: localStorage.getItem("accord-token"),
  namespace: null,
  agent: null,
  role: null,
};

export class Problem extends Error {
  constructor({ detail, status }) {
    super(detail);
    this.status = status;
  }
}

export function keepToken(token) {
  session.token = token;
  if (token) localStorage.setItem("accord-token", token);
  else localStorage.removeItem("accord-token");
}

export const segment = encodeURIComponent;
const inNamespace = (path) => `v1/${segment(session.namespace)}/${path}`;

async function send(url, options = {}) {
  const headers = { authorization: `Bearer ${session.token}`, "content-type": "application/json" };
  const response = await fetch(url, { ...options, headers });
  if (!response.ok) throw new Problem(await response.json());
  return response;
}

export const whoami = async () => (await send("v1/whoami")).json();

export async function get(path, parameters = {}) {
  return (await send(`${inNamespace(path)}?${new URLSearchParams(parameters)}`)).json();
}

export async function call(method, path, body = {}) {
  return (await send(inNamespace(path), { method, body: JSON.stringify(body) })).json();
}

// Yields the events in batches as they come. EventSource cannot send a token.
export async function* follow(after, signal) {
  const response = await send(inNamespace(`events/stream?after=${after}`), { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done;) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield lines.filter((line) => line.startsWith("data: ")).map((line) => JSON.parse(line.slice(6)));
  }
}
