// The form: which command runs, and the request that its options make with the task's texts.
import { editors } from "./editors.js";
import { byId } from "./elements.js";

const NEEDS_PLAN = ["validate", "net", "repair"];
const form = byId("run");

export const command = () => form.elements.command.value;
export const neededTexts = () => (NEEDS_PLAN.includes(command()) ? ["domain", "plan"] : ["domain"]);

export function showOptions() {
  for (const part of form.querySelectorAll("[data-for]")) {
    part.hidden = !part.dataset.for.split(" ").includes(command());
    if (part.control) part.control.disabled = part.hidden;
  }
  editors.get("plan").box.open ||= NEEDS_PLAN.includes(command());
}

export function body({ plan, ...task }) {
  const given = [...form.querySelectorAll("#options :enabled[name]")].filter(({ value }) => value.trim());
  const options = Object.fromEntries(given.map((control) => [control.name, valueOf(control)]));
  const aboutPlan = NEEDS_PLAN.includes(command()) || options.why || options.why_not;
  return { ...task, ...options, ...(aboutPlan && { plan }) };
}

function valueOf({ type, value, checked }) {
  if (type === "checkbox") return checked;
  if (type === "textarea") return value.split("\n").map((line) => line.trim()).filter(Boolean);
  return type === "number" ? Number(value) : value.trim();
}
