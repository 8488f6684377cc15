// The table of nodes.
import { el, fetchJson, figure, number, percent, searchableTable } from "./dom.js";

const VERDICTS = {
  releasable: "could be released",
  holds_data: "holds data",
  pinned_pod: "a pod cannot move",
  needed_now: "needed now",
  needed_at_peak: "needed at the peak",
  short_history: "spare, but under a day is known",
  no_data: "no fresh data",
};

// A bar of the present share, over a paler one of the peak.
function gauge({ usage_ratio: usage, peak_ratio: peak }) {
  const bar = (tone, share) => {
    const node = el("span", { class: tone });
    node.style.width = `${100 * share}%`;
    return node;
  };
  return el("div", { title: `peak ${percent(peak)}` }, percent(usage),
    el("div", { class: "gauge" }, bar("peak", peak), bar("present", usage)));
}

function verdict(row) {
  return el("span", { class: row.releasable ? "good" : !row.fresh && "bad" }, VERDICTS[row.reason]);
}

const COLUMNS = [
  { title: "Node", value: (row) => row.name },
  { title: "Pods", value: (row) => row.pods, numeric: true, wide: true },
  { title: "CPU", value: (row) => row.cpu.usage_ratio, cell: (row) => gauge(row.cpu), numeric: true },
  { title: "Memory", value: (row) => row.memory.usage_ratio, cell: (row) => gauge(row.memory), numeric: true },
  { title: "Cores", value: (row) => row.cpu.capacity, numeric: true, wide: true },
  { title: "Requested", value: (row) => row.cpu.requested, numeric: true, wide: true },
  { title: "Lendable", value: (row) => row.cpu.lendable, numeric: true, wide: true },
  { title: "Release", value: (row) => row.reason, cell: verdict },
];

export function nodesView() {
  const table = searchableTable(COLUMNS, "Search by name or verdict",
    (row) => `${row.name} ${row.reason} ${VERDICTS[row.reason]}`);
  const figures = el("div", { class: "figures" }), note = el("p", { class: "faint" });

  async function refresh() {
    const { nodes } = await fetchJson("api/v1/nodes");
    const sum = (value) => nodes.reduce((total, row) => total + value(row), 0);
    figures.replaceChildren(
      figure(number(nodes.length), "nodes"),
      figure(number(sum((row) => row.releasable)), "could be released"),
      figure(number(sum((row) => row.cpu.usage_ratio * row.cpu.capacity)), "cores in use"),
      figure(number(sum((row) => row.cpu.lendable)), "cores to lend"));
    note.textContent = nodes.length
      ? "The pale bar is the peak expected within the hour."
      : "No node yet. Send node_exporter's series, or set nodes.source.";
    table.update(nodes);
  }

  return { nodes: [figures, ...table.nodes, note], refresh };
}
