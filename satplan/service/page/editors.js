// The text boxes of a task, with line numbers, and each mistake marked at its line.
import { byId, element } from "./elements.js";

const FIELDS = {
  domain: ["Domain", "PDDL, or a difference table"],
  problem: ["Problem", "optional with a table that states one"],
  table: ["Table", "optional rows, durations and resources"],
  plan: ["Plan", "to validate, draw, repair or ask about"],
};

class Editor {
  constructor(name, [title, note]) {
    this.title = title;
    this.box = byId("editor").content.firstElementChild.cloneNode(true);
    const part = (selector) => this.box.querySelector(selector);
    [this.area, this.numbers, this.marks, this.list] =
      ["textarea", ".numbers", ".marks", ".diagnostics"].map(part);
    part("summary b").textContent = this.area.ariaLabel = title;
    part("summary .note").textContent = note;
    this.area.id = name;
    this.area.oninput = () => this.renumber();
    this.area.onscroll = () => (part(".backdrop").style.top = `${-this.area.scrollTop}px`);
    const chooser = part("input");
    part(".open").ariaLabel = `Open a file as the ${name}`;
    part(".open").onclick = () => chooser.click();
    chooser.onchange = () => this.load(chooser.files[0]).then(() => (chooser.value = ""));
    this.area.ondrop = (event) => {
      if (!event.dataTransfer.files.length) return;
      event.preventDefault();
      this.load(event.dataTransfer.files[0]);
    };
    byId("editors").append(this.box);
  }

  async load(file) {
    if (!file) return;
    this.area.value = await file.text();
    this.area.dispatchEvent(new Event("input", { bubbles: true }));
  }

  fill(text) {
    this.area.value = text ?? "";
    this.box.open = Boolean(text);
    this.area.scrollTo(0, 0);
    this.renumber();
    this.mark([]);
  }

  renumber() {
    const length = this.area.value.split("\n").length;
    if (length === this.length) return;
    this.length = length;
    this.numbers.textContent = Array.from({ length }, (_, index) => index + 1).join("\n");
  }

  mark(diagnostics) {
    const stripes = diagnostics.filter(({ line }) => line).map(({ line, severity }) => {
      const stripe = element("div", { className: severity });
      stripe.style.setProperty("--line", line);
      return stripe;
    });
    this.marks.replaceChildren(...stripes);
    this.list.replaceChildren(...diagnostics.map(diagnosticItem));
    const faulty = diagnostics.some(({ severity }) => severity !== "warning");
    this.area.ariaInvalid = String(faulty);
    this.box.open ||= faulty;
  }

  scrollToLine(line) {
    const height = parseFloat(getComputedStyle(this.area).lineHeight);
    this.area.scrollTo(0, line * height - this.area.clientHeight / 2);
  }

  goTo(line, column) {
    const lines = this.area.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
    const offset = start + [...(lines[line - 1] ?? "")].slice(0, column - 1).join("").length;
    this.box.open = true;
    this.area.setSelectionRange(offset, offset);
    this.area.focus();
    this.scrollToLine(line);
  }
}

export const editors = new Map(
  Object.entries(FIELDS).map(([name, words]) => [name, new Editor(name, words)]),
);

export function texts() {
  const all = [...editors].map(([name, editor]) => [name, editor.area.value]);
  return Object.fromEntries(all.filter(([, text]) => text.trim()));
}

export function fill(task) {
  for (const [name, editor] of editors) editor.fill(task[name]);
  editors.get("domain").box.open = true;
  editors.get("problem").box.open ||= !task.domain;
}

export function diagnosticsOf(result) {
  const holder = result.results?.[0] ?? result;
  return [...(holder.errors ?? []), ...(holder.warnings ?? [])];
}

export function mark(diagnostics) {
  for (const [name, editor] of editors) editor.mark(diagnostics.filter(({ file }) => file === name));
}

export function diagnosticItem({ severity, file, line, column, message, hint }) {
  const editor = editors.get(file);
  const place = editor && element(
    "button",
    { type: "button", onclick: () => editor.goTo(line ?? 1, column ?? 1) },
    line ? `${editor.title}, line ${line}` : editor.title,
  );
  const advice = hint && element("span", { className: "note" }, withCode(`Hint: ${hint}`));
  return element("li", { className: severity }, place, withCode(` ${severity}: ${message}`), advice);
}

function withCode(message) {
  return message.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));
}
