"""Both charts in one HTML file, which fetches nothing."""

from collections.abc import Sequence

from satplan.plans.levels import Level
from satplan.plans.schedule import Schedule
from satplan.render.pictures.canvas import escaped
from satplan.render.pictures.gantt import gantt_svg
from satplan.render.pictures.pert import pert_svg

_STYLE = """
body{margin:0 16px 16px;font:14px system-ui,sans-serif;color:#1c2530;background:#fff}
h1{font-size:20px;overflow-wrap:anywhere} h2{font-size:16px;display:inline;margin-right:12px}
button{min-width:32px;margin:12px 4px 6px 0}
.view{overflow:auto;max-height:86vh;border:1px solid #dfe4ea} .view svg{display:block}
#tip{position:fixed;max-width:480px;padding:6px 9px;border-radius:4px;background:#1c2530;
  color:#fff;pointer-events:none;overflow-wrap:anywhere}
@media print{.view{max-height:none}.view svg{max-width:100%;height:auto}button{display:none}}
"""
_SCRIPT = """
const tip = document.getElementById("tip");
for (const title of document.querySelectorAll("svg title")) {
  title.parentNode.setAttribute("aria-label", title.textContent);
  title.remove();
}
function explain(event) {
  const part = event.target.closest("g[aria-label]");
  tip.hidden = !part;
  if (!part) return;
  tip.textContent = part.getAttribute("aria-label");
  tip.style.left = tip.style.top = 0;
  const left = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20);
  const top = Math.min(event.clientY + 18, innerHeight - tip.offsetHeight - 4);
  tip.style.left = Math.max(left, 0) + "px";
  tip.style.top = top + "px";
}
document.addEventListener("pointermove", explain);
document.addEventListener("pointerdown", explain);
for (const section of document.querySelectorAll("section")) {
  const view = section.querySelector(".view"), chart = view.querySelector("svg");
  const {width, height} = chart.viewBox.baseVal;
  let scale = 1;
  for (const button of section.querySelectorAll("button")) {
    button.onclick = () => {
      const fitting = Math.min((view.clientWidth - 2) / width, 0.85 * innerHeight / height);
      const next = {in: scale * 1.5, out: scale / 1.5, fit: fitting, actual: 1}[button.value];
      const x = (view.scrollLeft + view.clientWidth / 2) / scale;
      const y = (view.scrollTop + view.clientHeight / 2) / scale;
      scale = next;
      chart.setAttribute("width", width * scale);
      chart.setAttribute("height", height * scale);
      view.scrollTo(x * scale - view.clientWidth / 2, y * scale - view.clientHeight / 2);
    };
  }
}
"""
_VIEW = (
    '<button value="out" aria-label="Zoom out">&minus;</button>'
    '<button value="in" aria-label="Zoom in">+</button>'
    '<button value="fit">Fit</button><button value="actual">100%</button>'
    '<div class="view" tabindex="0">{}</div>'
)
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


def page_html(schedule: Schedule, levels: Sequence[Level] = ()) -> str:
    title = escaped(schedule.title)
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{title}</title><style>{_STYLE}</style></head><body><h1>{title}</h1>
<p>Point at an arrow for its reason, and at an action for its times.</p>
<section id="pert"><h2>PERT chart</h2>{_VIEW.format(pert_svg(schedule))}</section>
<section id="gantt"><h2>Gantt chart</h2>{_VIEW.format(gantt_svg(schedule, levels))}</section>
<div id="tip" role="tooltip" hidden></div><script>{_SCRIPT}</script></body></html>
"""


def inline_html(schedule: Schedule) -> str:
    """The charts for a notebook, where scripts may not run."""
    charts = [pert_svg(schedule)]
    if schedule.timed or schedule.capacities:
        charts.append(gantt_svg(schedule))
    return "".join(f'<div style="overflow:auto;max-height:640px">{svg}</div>' for svg in charts)
