// The server's pictures, set into the page so that pointing at an arrow gives its reason.
import { element } from "./elements.js";
import * as server from "./server.js";

const ZOOM = 1.4;
const LEAST_LEGIBLE = 0.6;
const sheet = new CSSStyleSheet();
document.adoptedStyleSheets = [sheet];

export async function chart(path, title) {
  const picture = parsed(await server.text(path));
  const view = element("div", { className: "chart", tabIndex: 0, role: "group", ariaLabel: title }, picture);
  const { width, height } = picture.viewBox.baseVal;
  const fitting = (room) => Math.min(1, (room - 2) / width);
  let scale;
  const zoom = (next) => {
    scale = next;
    picture.setAttribute("width", width * scale);
    picture.setAttribute("height", height * scale);
  };
  zoom(Math.max(LEAST_LEGIBLE, fitting(document.querySelector("#views").clientWidth)));
  const button = (label, ariaLabel, next) => element("button", { ariaLabel, onclick: () => zoom(next()) }, label);
  const tools = element(
    "div",
    { className: "actions small" },
    button("−", "Zoom out", () => scale / ZOOM),
    button("+", "Zoom in", () => scale * ZOOM),
    button("Fit", "Fit", () => fitting(view.clientWidth)),
    element("span", { className: "note" }, "Point at an action for its times, or at an arrow for its reason."),
  );
  return element("div", {}, tools, view);
}

// The page's policy forbids a style element, so the picture's rules move to a sheet.
function parsed(svg) {
  const [style, rules] = svg.match(/<style>(.*?)<\/style>/s);
  sheet.replaceSync(rules);
  return new DOMParser().parseFromString(svg.replace(style, ""), "image/svg+xml").documentElement;
}
