// Signing in, and routing by the URL's fragment.

import { get, keepToken, session, whoami } from "./api.js";
import { h, nodes, plain } from "./dom.js";
import { empty, heading, refresh } from "./parts.js";
import agents from "./views/agents.js";
import disputes from "./views/disputes.js";
import entity from "./views/entity.js";
import log from "./views/log.js";
import memory from "./views/memory.js";
import rates from "./views/rates.js";
import records from "./views/records.js";
import search from "./views/search.js";

const VIEWS = new Map(Object.entries({ search, memory, disputes, entity, agents, records, rates, log }));
const $ = (id) => document.getElementById(id);
let leaving = new AbortController();

async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  if (location.hash.startsWith("#token=")) {
    keepToken(location.hash.slice("#token=".length));
    session.agent = null;
    history.replaceState(null, "", "#/search");
  }
  if (!session.token) return signIn();
  const [, path, query] = location.hash.match(/^#\/(\w*)\??(.*)/) ?? [];
  const name = VIEWS.has(path) ? path : "search";
  $("view").ariaBusy = "true";
  let content;
  try {
    if (!session.agent) await enter();
    content = await VIEWS.get(name)(Object.fromEntries(new URLSearchParams(query)), signal);
  } catch (error) {
    if (error.status === 401) return signIn(error.message);
    content = [heading("That did not work"), empty(plain(error.message), "Nothing was changed.")];
  }
  if (signal.aborted) return;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  }
  show(content);
  if (session.agent) countOpen();
}

function show(...content) {
  const view = $("view");
  view.replaceChildren(...nodes(content));
  view.ariaBusy = null;
  document.title = `${view.querySelector("h1").textContent.slice(0, 60)} · Accord`;
  (view.querySelector("[autofocus]") ?? view).focus({ preventScroll: true });
}

async function enter() {
  const { agent, role, namespaces } = await whoami();
  const last = [localStorage.getItem("accord-namespace"), "default"].find((name) =>
    namespaces.includes(name),
  );
  Object.assign(session, { agent, role, namespace: last ?? namespaces[0] });
  const option = (name) => h("option", { value: name, selected: name === session.namespace }, plain(name));
  $("namespace").replaceChildren(...namespaces.map(option));
  $("who").replaceChildren(h("bdi", plain(agent)), h("small", role));
  $("side").hidden = false;
}

async function countOpen() {
  // The view itself reports a server that does not answer.
  const open = await get("conflicts").catch(() => []);
  Object.assign($("open"), { hidden: !open.length, textContent: open.length });
}

function signIn(problem) {
  keepToken(null);
  session.agent = null;
  $("side").hidden = true;
  const field = h("input", {
    type: "password",
    autocomplete: "off",
    required: true,
    autofocus: true,
    pattern: "\\s*\\w+\\s*",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(field.value.trim());
    refresh();
  };
  show(
    h(
      "form.card.sign-in",
      { onsubmit },
      h("img", { src: "web/icon.svg", alt: "", width: 40, height: 40 }),
      h("h1", "Sign in to Accord"),
      problem && h("p.failed", { role: "alert" }, `Signed out: ${problem.split(";")[0]}.`),
      h("label", "Token", field),
      h("button.primary", "Sign in"),
      h("p", "Make one where the server runs:"),
      h("code", "accord token create --agent YOU --role operator"),
    ),
  );
}

$("namespace").onchange = ({ target }) => {
  localStorage.setItem("accord-namespace", (session.namespace = target.value));
  history.pushState(null, "", location.hash.split("?")[0].replace("memory", "search") || "#/");
  refresh();
};
$("leave").onclick = () => {
  keepToken(null);
  refresh();
};
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
  event.preventDefault();
  if (location.hash.startsWith("#/search")) document.querySelector("input[name=q]")?.select();
  else location.hash = "#/search";
});
addEventListener("hashchange", route);
route();
