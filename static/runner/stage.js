// The grey field, with the pictures placed on whole device pixels.

import { byId, element } from "../dom.js";
import { pixelRatio } from "./browser.js";
import { plan } from "./plan.js";
import { halted, setScreen } from "./screens.js";

const SPACE_BETWEEN = 1 / 8; // Of a picture's width.
const MOST_IN_ONE_ROW = 7;
const [answer] = plan.prompts;
export const places = Math.max(...plan.frames.map((each) => each.pictures.length));

/** Buttons that count while a picture shows stay under it, so that they never flash on. */
export const hasButtonsBelow = answer.kind === "choice" && answer.from_frame !== null;
export const buttonRows = answer.options.length > MOST_IN_ONE_ROW ? 2 : 1;
const belowPx = hasButtonsBelow ? 44 + 60 * buttonRows : 0;

export const stage = byId("stage");
export const frame = byId("frame");
let sizePx = plan.imagePx;

stage.style.backgroundColor = `rgb(${plan.grey} ${plan.grey} ${plan.grey})`;
stage.style.color = plan.grey < 118 ? "#fff" : "#000";
document.body.style.backgroundColor = stage.style.backgroundColor;
stage.addEventListener("contextmenu", (event) => event.preventDefault());
addEventListener("resize", place);

/** @param {number} devicePx A picture keeps this width through zooming, and is never resampled. */
export function openStage(devicePx) {
  sizePx = devicePx;
  stage.hidden = halted.aborted;
  place();
}

export function closeStage() {
  stage.hidden = true;
}

/** @param {number} devicePx */
export function fits(devicePx) {
  const { width, height } = measure(devicePx);
  return width <= innerWidth && height + belowPx <= innerHeight;
}

/**
 * A multiple of four is a whole pixel, CSS and device alike, at the usual ratios.
 * @param {number} cssPx
 */
const snapped = (cssPx) => Math.round(Math.floor(cssPx / 4) * 4 * pixelRatio()) / pixelRatio();

/** In CSS pixels. @param {number} devicePx */
function measure(devicePx) {
  const side = devicePx / pixelRatio();
  const height = Math.round((devicePx * plan.imageHeightPx) / plan.imagePx) / pixelRatio();
  const space = snapped(side * (1 + SPACE_BETWEEN) + 4) - side;
  return { side, height, space, width: places * side + (places - 1) * space };
}

function place() {
  const { side, width, height, space } = measure(sizePx);
  const top = snapped(Math.max(0, innerHeight - height - belowPx) / 2);
  Object.assign(frame.style, {
    left: `${snapped(Math.max(0, innerWidth - width) / 2)}px`,
    top: `${top}px`,
    width: `${width}px`,
    height: `${height}px`,
  });
  stage.style.setProperty("--side", `${side}px`);
  stage.style.setProperty("--width", `${width}px`);
  stage.style.setProperty("--space", `${space}px`);
  stage.style.setProperty("--below", `${top + height}px`);
}

/** @param {string} screen @param {HTMLElement[]} [content] One alone becomes `#stimulus`. */
export function show(screen, content = [element("div")]) {
  if (content.length === 1 && content[0]) content[0].id = "stimulus";
  frame.replaceChildren(...content);
  setScreen(screen);
}

/** The width of one picture, in device pixels. */
export function shownPx() {
  const { side, width } = measure(sizePx);
  const cssPx = (frame.getBoundingClientRect().width * side) / width;
  return cssPx * pixelRatio() * (visualViewport?.scale ?? 1);
}
