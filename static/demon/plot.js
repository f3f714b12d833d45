// One curve against an angle from 0 to 180°, drawn at the size that it has on the page.

import { shape } from "../dom.js";

/**
 * @typedef {object} Curve
 * @property {number[]} values One for each of equal cells of angle.
 * @property {string} xLabel
 * @property {string} yLabel
 * @property {(value: number) => string} sayTick
 * @property {boolean} fromZero Whether it is an area that stands on zero.
 * @property {Record<string, number>} chosenDeg Angles to mark, by their label.
 */

const MARGIN = { left: 68, right: 14, top: 32, bottom: 36 };
const X_TICKS_DEG = [0, 30, 60, 90, 120, 150, 180];

/** @param {Element} svg @param {number} clientX */
export function angleAt(svg, clientX) {
  const { left, width } = svg.getBoundingClientRect();
  return (180 * (clientX - left - MARGIN.left)) / (width - MARGIN.left - MARGIN.right);
}

/** Round numbers that span the range. @param {number} low @param {number} high */
function ticksOver(low, high) {
  const span = high - low > 1e-9 * Math.abs(high) ? high - low : 1;
  const power = 10 ** Math.floor(Math.log10(span / 4));
  const step = power * ([1, 2, 5].find((each) => each * power >= span / 4) ?? 10);
  const first = Math.floor(low / step + 1e-9);
  const count = Math.max(Math.ceil(high / step - 1e-9) - first, 1) + 1;
  return Array.from({ length: count }, (_, at) => (first + at) * step);
}

/**
 * @param {string} words
 * @param {number} x
 * @param {number} y
 * @param {"start" | "middle" | "end"} anchor
 */
function label(words, x, y, anchor, more = {}) {
  return shape("text", { x, y, "text-anchor": anchor, ...more }, words);
}

/** @param {Element} svg @param {Curve} curve @param {number} markedCell */
export function plot(svg, { values, xLabel, yLabel, sayTick, fromZero, chosenDeg }, markedCell) {
  const { width, height } = svg.getBoundingClientRect();
  const { left, top } = MARGIN;
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const ticks = ticksOver(fromZero ? 0 : Math.min(...values), Math.max(...values));
  const [low, high] = [Math.min(...ticks), Math.max(...ticks)];
  const cellDeg = 180 / values.length;
  /** @param {number} degrees */
  const x = (degrees) => left + (degrees / 180) * (right - left);
  /** @param {number} value */
  const y = (value) => bottom - ((value - low) / (high - low)) * (bottom - top);

  const steps = values.map((value, cell) => `V${y(value)}H${x((cell + 1) * cellDeg)}`).join("");
  const outline = fromZero
    ? { class: "curve area", d: `M${left} ${bottom}${steps}V${bottom}` }
    : { class: "curve", d: `M${left} ${y(values[0] ?? 0)}${steps}` };
  const chosen = Object.entries(chosenDeg).flatMap(([name, degrees], row) => [
    shape("path", { class: "chosen", d: `M${x(degrees)} ${bottom}V${2 + 14 * row}` }),
    degrees > 90
      ? label(name, x(degrees) - 4, 12 + 14 * row, "end")
      : label(name, x(degrees) + 4, 12 + 14 * row, "start"),
  ]);
  const [markX, markY] = [x((markedCell + 0.5) * cellDeg), y(values[markedCell] ?? 0)];
  svg.replaceChildren(
    ...ticks.map((tick) => shape("path", { class: "rule", d: `M${left} ${y(tick)}H${right}` })),
    ...ticks.map((tick) => label(sayTick(tick), left - 5, y(tick) + 4, "end")),
    ...X_TICKS_DEG.map((degrees) => label(`${degrees}°`, x(degrees), bottom + 15, "middle")),
    label(xLabel, x(90), height - 4, "middle"),
    label(yLabel, -(top + bottom) / 2, 10, "middle", { transform: "rotate(-90)" }),
    shape("path", outline),
    shape("path", { class: "axis", d: `M${left} ${top}V${bottom}H${right}` }),
    ...chosen,
    shape("path", { class: "read", d: `M${markX} ${bottom}V${markY}` }),
    shape("circle", { class: "read", cx: markX, cy: markY, r: 3.5 }),
  );
}
