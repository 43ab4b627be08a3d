// Plans as steps and in order, and several methods' plans side by side.
import { element } from "./elements.js";

const COLUMNS = {
  Outcome: ({ status }) => status.replaceAll("_", " "),
  Actions: ({ plan }) => plan?.length,
  Steps: ({ step_count }) => step_count,
  Cost: ({ cost }) => cost,
  Seconds: ({ seconds }) => seconds.toFixed(3),
  "Proven best": ({ optimal }) => optimal.join(", ") || null,
};

export function steps({ steps }) {
  const row = (step) => element("li", {}, element("div", {}, step.map((action) => element("code", {}, action))));
  return element("ol", { className: "steps" }, steps.map(row));
}

export function inOrder({ plan, wasted }) {
  const row = (action, index) => {
    const mark = wasted?.includes(index) && element("span", { className: "wasted" }, "wasted");
    return element("li", {}, element("div", {}, element("code", {}, action), mark));
  };
  return element("ol", { className: "steps plain" }, plan.map(row));
}

export function comparison({ results }) {
  const headings = ["Method", ...Object.keys(COLUMNS)].map((name) => element("th", { scope: "col" }, name));
  const row = (result) => element(
    "tr",
    {},
    element("th", { scope: "row" }, result.method),
    Object.values(COLUMNS).map((cell) => element("td", {}, String(cell(result) ?? "–"))),
  );
  const table = element("table", {}, element("tr", {}, headings), results.map(row));
  const notes = results.filter(({ reason }) => reason).map(({ method, reason }) => `${method}: ${reason}.`);
  return element(
    "div",
    {},
    element("div", { className: "scrolls", tabIndex: 0 }, table),
    notes.map((note) => element("p", { className: "note" }, note)),
    element("div", { className: "columns" }, distinctPlans(results)),
  );
}

function distinctPlans(results) {
  const alike = Map.groupBy(results.filter(({ plan }) => plan?.length), ({ plan }) => plan.join("\n"));
  return [...alike.values()].map((group) =>
    element("div", {}, element("h3", {}, group.map(({ method }) => method).join(", ")), inOrder(group[0])),
  );
}
