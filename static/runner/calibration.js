// The virtual chinrest (Li, Joo, Yeatman and Reinecke 2020): a bank card gives the size of a
// pixel, and the blind spot gives the viewing distance.

import { element } from "../dom.js";
import { pixelRatio, timeOf } from "./browser.js";
import { plan, text } from "./plan.js";
import { paragraphs, showCard, warning } from "./screens.js";

const CARD_MM = { width: 85.6, height: 53.98 };
const BLIND_SPOT_DEG = 13.5;
const REPEATS = 5;
const DOT_MM_PER_S = 15.4; // As in their code. A faster dot would overshoot by more.
const DOUBLE_PRESS_MS = 500;
const SCREEN_WIDTH_CM = { least: 15, most: 130 };
const DISTANCE_CM = { least: 25, most: 150 };
const MOST_SPREAD = 0.3; // Of the five distances, as a share of their mean.
const ACTIONS = { continue: "continue", "screen-out": "cannot_take_part" };

/** @param {number} degrees */
export const tangent = (degrees) => Math.tan((degrees * Math.PI) / 180);

/** @param {number} value @param {{least: number, most: number}} range */
const within = (value, { least, most }) => value >= least && value <= most;

/**
 * @param {string} problem Why the last attempt would not do.
 * @returns {Promise<{devicePxPerMm: number, distanceCm: number} | null>} Null if they give up.
 */
export async function calibrate(problem) {
  for (; ; problem = "measure_again") {
    const cssPxPerMm = await measureCard(problem);
    if (cssPxPerMm === null) return null;
    if (!within(screen.width / cssPxPerMm / 10, SCREEN_WIDTH_CM)) continue;
    const devicePxPerMm = cssPxPerMm * pixelRatio();
    const measure = plan.display.calibration.includes("blind") ? measureBlindSpot : askDistance;
    for (let again = ""; ; again = "measure_again") {
      const distanceCm = await measure(devicePxPerMm, again);
      if (distanceCm === null) return null;
      if (within(distanceCm, DISTANCE_CM)) return { devicePxPerMm, distanceCm };
    }
  }
}

/** @param {string} problem */
async function measureCard(problem) {
  const outline = element("div", { class: "bank-card" });
  const slider = element("input", { type: "range", min: 100, max: 900, value: 320 });
  const resize = () => {
    outline.style.width = `${slider.valueAsNumber}px`;
    outline.style.height = `${(slider.valueAsNumber * CARD_MM.height) / CARD_MM.width}px`;
  };
  slider.addEventListener("input", resize);
  resize();
  const label = element("label", {}, text("card_slider"), slider);
  const content = [...warning(problem), ...paragraphs("card"), label, outline];
  const action = await showCard({ screen: "card", title: "card_title", content, actions: ACTIONS });
  return action === "continue" ? slider.valueAsNumber / CARD_MM.width : null;
}

/** @param {number} _devicePxPerMm @param {string} problem */
async function askDistance(_devicePxPerMm, problem) {
  const field = element("input", { type: "number", step: "any", required: "" });
  const content = [...warning(problem), element("label", {}, text("distance"), field)];
  const action = await showCard({
    screen: "distance",
    title: "distance_title",
    content,
    actions: ACTIONS,
  });
  return action === "continue" ? field.valueAsNumber : null;
}

/**
 * @param {number} devicePxPerMm
 * @param {string} problem
 * @returns {Promise<number | null>} NaN if the repeats disagree.
 */
async function measureBlindSpot(devicePxPerMm, problem) {
  const dot = element("div", { class: "dot" });
  const track = element(
    "div",
    { class: "track", dir: "ltr" },
    element("div", { class: "square" }),
    dot,
  );
  const button = element("button", { type: "button", "data-action": "dot" });
  const givingUp = showCard({
    screen: "blind-spot",
    title: "blind_spot_title",
    content: [...warning(problem), ...paragraphs("blind_spot"), track, button],
    actions: { "screen-out": ACTIONS["screen-out"] },
  }).then(() => null);
  button.focus();

  const presses = new Presses(button);

  async function measure() {
    const distances = [];
    while (distances.length < REPEATS) {
      button.textContent = text("blind_spot_start", { count: REPEATS - distances.length });
      const start = await presses.next();
      button.textContent = text("blind_spot_stop");
      // By time, not by frame: the dot's speed is the same on any screen.
      const cssPxPerMs = (DOT_MM_PER_S * devicePxPerMm) / pixelRatio() / 1000;
      const travelPx = dot.offsetLeft;
      const moving = dot.animate(
        { transform: ["none", `translateX(${-travelPx}px)`] },
        { duration: travelPx / cssPxPerMs },
      );
      moving.startTime = start;
      const end = await Promise.race([presses.next(), moving.finished.then(() => NaN)]);
      moving.cancel();
      if (Number.isNaN(end)) return NaN; // It left the screen and never vanished.
      distances.push((((end - start) / 1000) * DOT_MM_PER_S) / 10 / tangent(BLIND_SPOT_DEG));
    }
    const mean = distances.reduce((sum, distance) => sum + distance) / REPEATS;
    return Math.max(...distances) - Math.min(...distances) > MOST_SPREAD * mean ? NaN : mean;
  }
  return Promise.race([givingUp, measure()]).finally(() => presses.stop());
}

/** Of the button or the space bar, as they go down: a click comes later, with the dot further on. */
class Presses {
  #listening = new AbortController();
  #lastAt = -Infinity;
  /** @type {(at: number) => void} */
  #tell = () => {};

  /** @param {HTMLElement} button */
  constructor(button) {
    const options = { signal: this.#listening.signal };
    button.addEventListener("pointerdown", (event) => this.#take(event), options);
    /** @param {KeyboardEvent} event */
    const onKey = (event) => {
      const isOnOtherControl = event.target !== button && event.target instanceof HTMLButtonElement;
      const isPress = event.key === " " || (event.key === "Enter" && event.target === button);
      if (!isPress || isOnOtherControl) return;
      event.preventDefault();
      if (!event.repeat) this.#take(event);
    };
    addEventListener("keydown", onKey, options);
  }

  /** @returns {Promise<number>} Its time. */
  next() {
    return new Promise((resolve) => {
      this.#tell = resolve;
    });
  }

  stop() {
    this.#listening.abort();
  }

  /** @param {Event} event */
  #take(event) {
    const at = timeOf(event);
    if (Math.abs(at - this.#lastAt) < DOUBLE_PRESS_MS) return;
    this.#lastAt = at;
    this.#tell(at);
  }
}
