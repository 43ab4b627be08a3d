// A running job: its phase, and its two bounds closing in on each other.
import { byId } from "./elements.js";

let samples = [];

export function begin(phase) {
  samples = [];
  byId("progress").hidden = false;
  byId("bounds").hidden = true;
  byId("seconds").textContent = "";
  say(phase);
}

export function say(phase) {
  byId("phase").textContent = phase;
}

export function end() {
  byId("progress").hidden = true;
}

export function show({ seconds, phase, measure, lower, upper, maximizes, gap }) {
  const [proven, best] = maximizes ? [upper, lower] : [lower, upper];
  say(phase);
  byId("seconds").textContent = `${seconds.toFixed(1)} s`;
  // Each method of a comparison starts its own clock.
  if (seconds < samples.at(-1)?.seconds) samples = [];
  const last = samples.at(-1);
  if (!last || last.proven !== proven || last.best !== best) samples.push({ seconds, proven, best });
  byId("bounds").hidden = proven === null && best === null;
  byId("proven").textContent = proven === null ? "" : `Proven: ${measure} at ${maximizes ? "most" : "least"} ${proven}`;
  byId("best").textContent = best === null ? "No plan yet" : `Best plan so far: ${best}`;
  byId("gap").textContent = gap ? `Gap ${gap.percent}%` : "";
  draw(seconds, maximizes);
}

// What is ruled out is shaded: below the proven bound, or above it for a metric to maximise.
function draw(now, maximizes) {
  const values = samples.flatMap(({ proven, best }) => [proven ?? 0, best ?? 0]);
  const [least, most] = [Math.min(0, ...values), Math.max(0, ...values)];
  const margin = 0.15 * (most - least || 1);
  const [bottom, top] = [least && least - margin, most + margin];
  const edge = maximizes ? 0 : 100;
  const staircase = (bound) => {
    const known = samples.filter((sample) => sample[bound] !== null);
    const moves = known.map((sample, index) => {
      const [x, y] = [(100 * sample.seconds) / (now || 1), (100 * (top - sample[bound])) / (top - bottom)];
      return index ? `H${x}V${y}` : `M${x} ${bound === "proven" ? `${edge}V${y}` : y}`;
    });
    return known.length ? `${moves.join("")}H100` : "";
  };
  const proven = staircase("proven");
  byId("proven-line").setAttribute("d", proven);
  byId("refuted").setAttribute("d", proven && `${proven}V${edge}Z`);
  byId("best-line").setAttribute("d", staircase("best"));
}
