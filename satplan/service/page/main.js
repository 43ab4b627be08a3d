// Joins the parts: examples, checking while typing, and a job from its start to its result.
import { diagnosticsOf, editors, fill, mark, texts } from "./editors.js";
import { byId, element } from "./elements.js";
import * as options from "./options.js";
import * as progress from "./progress.js";
import * as results from "./results.js";
import * as server from "./server.js";

const DRAFT = "satplan.1.draft";
const JOB = "satplan.1.job";
const TYPING_PAUSE_MILLISECONDS = 600;
// Longer texts are neither checked while typing nor kept across a reload.
const MAX_DRAFT_LENGTH = 500_000;
let examples = [];
let pause;
let edits = 0;

async function loadExamples() {
  examples = await server.json("examples");
  byId("example").append(...examples.map(({ name }) => element("option", {}, name)));
}

function chooseExample() {
  const example = examples.find(({ name }) => name === byId("example").value);
  if (!example) return;
  byId("about").textContent = example.description;
  fill(example);
  options.showOptions();
  edited();
}

// Says whether the texts are short enough to keep.
function edited() {
  edits += 1;
  clearTimeout(pause);
  const draft = JSON.stringify(texts());
  const short = draft.length <= MAX_DRAFT_LENGTH;
  sessionStorage.setItem(DRAFT, short ? draft : "{}");
  return short;
}

function typed({ target }) {
  if (target.type !== "textarea") return;
  if (target.id !== "plan") {
    byId("example").value = "";
    byId("about").textContent = byId("about").dataset.own;
  }
  if (edited() && texts().domain) pause = setTimeout(check, TYPING_PAUSE_MILLISECONDS);
  else mark([]);
}

// Nobody asked for this check, so its failure is not worth a message.
async function check() {
  const { plan: _, ...body } = texts();
  const checked = edits;
  const result = await server.json("check", { method: "POST", body, mayAsk: false }).catch(() => ({}));
  if (checked === edits) mark(diagnosticsOf(result));
}

function start(event) {
  event.preventDefault();
  if (!byId("cancel").hidden) return;
  const given = texts();
  const missing = options.neededTexts().find((name) => !given[name]);
  if (missing) {
    results.announce("empty", `Fill in the ${editors.get(missing).title} box first.`);
    return editors.get(missing).goTo(1, 1);
  }
  edited();
  const submitted = server.json(`jobs/${options.command()}`, { method: "POST", body: options.body(given) });
  watch(submitted.then(({ id }) => id));
}

async function watch(accepted) {
  const watched = edits;
  setBusy(true);
  results.announce("running", "");
  progress.begin("waiting for a worker");
  byId("result").scrollIntoView({ block: "nearest" });
  byId("cancel").onclick = () => accepted
    .then((id) => server.request(`jobs/${id}`, { method: "DELETE" }))
    .catch((error) => progress.say(`not cancelled: ${error.message}`));
  try {
    const id = await accepted;
    sessionStorage.setItem(JOB, id);
    const job = await server.follow(id, progress.show, () => progress.say("waiting for the server"));
    if (watched === edits) markResult(job.result);
    await results.show(job, usePlan);
  } catch (error) {
    results.announceFailure(error);
  } finally {
    sessionStorage.removeItem(JOB);
    progress.end();
    setBusy(false);
  }
}

function markResult(result) {
  mark(diagnosticsOf(result));
  if (result.error?.line) editors.get(result.error.file)?.scrollToLine(result.error.line);
}

// Run keeps the focus while it is busy, so that the next Tab reaches Cancel.
function setBusy(busy) {
  if (document.activeElement === byId("cancel")) byId("start").focus({ preventScroll: true });
  byId("start").ariaDisabled = String(busy);
  byId("cancel").hidden = !busy;
}

function usePlan(text) {
  editors.get("plan").fill(text);
  editors.get("plan").goTo(1, 1);
  edited();
}

byId("example").onchange = chooseExample;
byId("editors").oninput = typed;
byId("commands").onchange = options.showOptions;
byId("run").onsubmit = start;
document.querySelector("main").onkeydown = (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  byId("run").requestSubmit();
};

fill(JSON.parse(sessionStorage.getItem(DRAFT) ?? "{}"));
options.showOptions();
loadExamples().catch(results.announceFailure);
if (sessionStorage.getItem(JOB)) watch(Promise.resolve(sessionStorage.getItem(JOB)));
