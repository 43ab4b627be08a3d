// A finished job: its verdict, a tab for each way to see it, and its downloads.
import { chart } from "./charts.js";
import { diagnosticItem, diagnosticsOf } from "./editors.js";
import { byId, element } from "./elements.js";
import * as plans from "./plans.js";
import * as server from "./server.js";

const GOOD = ["solved", "valid", "fixed", "ok", "compared"];
const REFUSED = ["error", "unsupported"];
const BAD = [...REFUSED, "invalid", "internal_error", "refused"];
const LEADING_WARNINGS = /^(?:(?:\S+ )?warning: [^\n]*\n(?: {4}[^\n]*\n)*)+/;
const PLAN_FILES = [
  ["Plan", "plan.txt", "plan.txt"],
  ["Net SVG", "net.svg?chart=pert", "net.svg"],
  ["Timeline SVG", "net.svg?chart=gantt", "timeline.svg"],
  ["Net HTML", "net.html", "net.html"],
  ["DOT", "net.dot", "net.dot"],
  ["Mermaid", "net.mmd", "net.mmd"],
  ["Net JSON", "net.json", "net.json"],
];

export function announce(status, message, ...views) {
  const tone = GOOD.includes(status) ? "good" : BAD.includes(status) ? "bad" : "";
  const badge = element("span", { className: `badge ${tone}` }, status.replaceAll("_", " "));
  byId("verdict").replaceChildren(badge, element("p", {}, message));
  byId("views").replaceChildren(...views.filter(Boolean));
}

export function announceFailure(error) {
  if (error instanceof server.Refusal) announce("refused", error.message);
  else announce("error", `The server cannot be reached (${error.message}).`);
}

export async function show(job, usePlan) {
  const { result } = job;
  if (job.state === "cancelled" && result.status === "interrupted" && !result.results?.length) {
    return announce("cancelled", "It was stopped before it had an answer.");
  }
  const diagnostics = diagnosticsOf(result);
  const list = diagnostics.length && element("ul", { className: "diagnostics" }, diagnostics.map(diagnosticItem));
  if (REFUSED.includes(result.status)) return announce(result.status, "This input cannot be used.", list);
  const report = (await server.text(`jobs/${job.id}/result.txt`)).replace(LEADING_WARNINGS, "");
  const [opening, ...paragraphs] = report.trim().split("\n\n");
  const views = viewsOf(job, report, paragraphs);
  announce(
    job.state === "cancelled" ? "cancelled" : result.status,
    headline(job, opening),
    list,
    views.length && tabs(views),
    downloads(job, usePlan),
  );
}

// The words are the command line's. Only those that name its options are the page's own.
function headline({ result }, opening) {
  if (result.results) return `Each method in turn. Those that can, optimise ${result.optimize}.`;
  return opening
    .replace(/^Solved: /, "")
    .replace("`satplan explain`", "Explain")
    .replace(/`--optimize (\w+)`/, "Optimize: $1");
}

function viewsOf({ id, command, result }, report, paragraphs) {
  const prose = () => element("div", { className: "prose" }, paragraphs.map(paragraph));
  const text = () => element("pre", { className: "scrolls", tabIndex: 0 }, report);
  const picture = (name, kind) => [name, () => chart(`jobs/${id}/net.svg?chart=${kind}`, name)];
  const ofPlan = result.steps?.length ? [
    ["Steps", () => plans.steps(result)],
    ["In order", () => plans.inOrder(result)],
    picture("Net", "pert"),
    picture("Timeline", "gantt"),
  ] : [];
  if (result.results) return [["Comparison", () => plans.comparison(result)], ["Text", text]];
  if (!paragraphs.length) return ofPlan;
  if (command === "solve" || command === "net") return [...ofPlan, ["Text", text]];
  return [[command === "explain" ? "Explanation" : "Report", prose], ...ofPlan];
}

function paragraph(text) {
  const lines = text.replace("--why ACTION or --why-not ACTION", "Why or Why not").split("\n");
  return element("div", {}, lines.map((line) => element(line.startsWith(" ") ? "pre" : "p", {}, line)));
}

function tabs(views) {
  const panel = element("div", { id: "view", role: "tabpanel" });
  const made = [];
  const choose = async (chosen) => {
    buttons.forEach((button, index) => {
      button.ariaSelected = String(index === chosen);
      button.tabIndex = index === chosen ? 0 : -1;
    });
    const [name, make] = views[chosen];
    panel.ariaLabel = name;
    panel.replaceChildren(element("p", { className: "note" }, "Drawing…"));
    let content;
    try {
      content = made[chosen] ??= await make();
    } catch (error) {
      content = element("p", { role: "alert" }, error.message);
    }
    if (panel.ariaLabel === name) panel.replaceChildren(content);
  };
  const buttons = views.map(([name], index) => element("button", {
    role: "tab",
    onclick: () => choose(index),
    onkeydown(event) {
      const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
      if (next === undefined) return;
      event.preventDefault();
      const button = buttons.at(next % buttons.length);
      button.focus();
      button.click();
    },
  }, name));
  choose(0);
  return element("div", {}, element("div", { role: "tablist", ariaLabel: "Views" }, buttons), panel);
}

function downloads({ id, result }, usePlan) {
  const trouble = element("p", { role: "alert" });
  const button = (label, act) => element("button", {
    onclick() {
      trouble.textContent = "";
      act().catch((error) => (trouble.textContent = error.message));
    },
  }, label);
  const fetched = ([label, path, name]) =>
    button(label, async () => save(await (await server.request(`jobs/${id}/${path}`)).blob(), name));
  const row = element(
    "div",
    { className: "actions small", role: "group", ariaLabel: "Download" },
    element("b", {}, "Download"),
    fetched(["Text", "result.txt", "result.txt"]),
    button("JSON", async () => save(new Blob([`${JSON.stringify(result)}\n`]), "result.json")),
    result.steps && PLAN_FILES.map(fetched),
  );
  const reuse = result.steps && element(
    "div",
    { className: "actions small" },
    button("Copy to the Plan box", async () => usePlan(await server.text(`jobs/${id}/plan.txt`))),
  );
  return element("footer", {}, row, reuse, trouble);
}

function save(blob, name) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
}
