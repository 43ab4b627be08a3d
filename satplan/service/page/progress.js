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

export function show(sample) {
  const { seconds, phase, measure, lower, upper } = sample;
  say(phase);
  byId("seconds").textContent = `${seconds.toFixed(1)} s`;
  // Each method of a comparison starts its own clock.
  if (seconds < samples.at(-1)?.seconds) samples = [];
  const last = samples.at(-1);
  if (!last || last.lower !== lower || last.upper !== upper) samples.push(sample);
  byId("bounds").hidden = lower === null && upper === null;
  byId("lower").textContent = lower === null ? "" : `Proven: ${measure} at least ${lower}`;
  byId("upper").textContent = upper === null ? "No plan yet" : `Best plan so far: ${upper}`;
  draw(seconds);
}

function draw(now) {
  const top = 1.15 * Math.max(1, ...samples.flatMap(({ lower, upper }) => [lower, upper]));
  const staircase = (bound) => {
    const known = samples.filter((sample) => sample[bound] !== null);
    const moves = known.map((sample, index) => {
      const [x, y] = [(100 * sample.seconds) / (now || 1), 100 - (100 * sample[bound]) / top];
      return index ? `H${x}V${y}` : `M${x} ${bound === "lower" ? `100V${y}` : y}`;
    });
    return known.length ? `${moves.join("")}H100` : "";
  };
  const lower = staircase("lower");
  byId("lower-line").setAttribute("d", lower);
  byId("refuted").setAttribute("d", lower && `${lower}V100Z`);
  byId("upper-line").setAttribute("d", staircase("upper"));
}
