// Shows the view that the address names, and keeps it fresh.
import { clock } from "./dom.js";
import { fleetView } from "./fleet.js";
import { nodesView } from "./nodes.js";
import { workloadView } from "./workload.js";

const REFRESH_MS = 10_000;
const status = document.querySelector("#status");
// Kept, so that going back finds the search and the order as they were.
const fleet = fleetView(), nodes = nodesView();
let view;

async function refresh() {
  const asked = view;
  const failure = await asked.refresh().then(() => null, (error) => error.message);
  if (asked !== view) return;
  status.className = failure ? "bad" : "";
  status.textContent = failure ? `Cannot update: ${failure}` : `Updated ${clock(Date.now() / 1000)}`;
}

function route() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  view = wanted.has("name") ? workloadView(wanted) : wanted.has("nodes") ? nodes : fleet;
  document.title = wanted.has("name") ? `${wanted.get("name")} · Tidemark` : "Tidemark";
  document.querySelector("main").replaceChildren(...view.nodes);
  refresh();
}

addEventListener("hashchange", route);
setInterval(() => document.hidden || refresh(), REFRESH_MS);
route();
