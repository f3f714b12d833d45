// Asking for one answer: by a click, a button or a key, or not at all by the deadline.

import { byId, element } from "../dom.js";
import { timeOf } from "./browser.js";
import { plan, text } from "./plan.js";
import { halted, setScreen } from "./screens.js";
import { buttonRows, frame, hasButtonsBelow, places, show, stage } from "./stage.js";

/** @type {Record<string, string>} */
const KEY_LABELS = { ArrowLeft: "←", ArrowRight: "→" };
const MOST_ACROSS = 5;
const panel = byId("panel");

/**
 * @typedef {import("./plan.js").Prompt} Prompt
 * @typedef {{x: number, y: number} | {choice: string} | {confidence: number}} Given
 * @typedef {{given: Given | {timed_out: 1}, input: string | null, at: number}} Response
 */

/** @param {string[]} keys An option's. */
export const keyLabel = ([key = ""]) => KEY_LABELS[key] ?? key.toUpperCase();

/** @param {Prompt} prompt The name of the screen on which its answers count. */
export const screenOf = ({ kind }) => (kind === "click" ? "stimulus" : kind);

/** @param {Prompt | null} prompt Its question and buttons; null takes them away. */
export function showButtons(prompt) {
  if (!prompt?.options.length) return panel.replaceChildren();
  const isRating = prompt.kind === "rating";
  const count = prompt.options.length;
  const ends = { 0: text("rating_lowest"), [count - 1]: text("rating_highest") };
  const buttons = prompt.options.map((option, at) =>
    element(
      "button",
      { [`data-${prompt.kind}`]: option, "data-key": prompt.keys[at]?.[0] ?? "" },
      element("kbd", {}, keyLabel(prompt.keys[at] ?? [])),
      isRating ? (ends[at] ?? "") : text(`choice_${option}`),
    ),
  );
  const isBelow = hasButtonsBelow && !isRating;
  const rows = isRating ? 1 : isBelow ? buttonRows : Math.ceil(count / MOST_ACROSS);
  const grid = element("div", { dir: "ltr" }, ...buttons);
  grid.style.gridTemplateColumns = `repeat(${Math.ceil(count / rows)}, 1fr)`;
  if (isBelow && places > 1) grid.style.width = "var(--width)"; // Each under its picture.
  panel.className = isBelow ? "below" : "";
  panel.replaceChildren(element("p", {}, text(isRating ? "rating" : "question")), grid);
}

/** The first answer made after `since`. The stage is cleared as it is taken, so there is no second. */
export class Asking {
  isOver = false;

  /** @param {Prompt} prompt @param {number} since */
  constructor(prompt, since) {
    const listening = new AbortController();
    const deadline = prompt.deadline_ms ? since + prompt.deadline_ms : Infinity;
    /** @type {Promise<Response>} */
    this.response = new Promise((resolve) => {
      /** @param {Response} response */
      const end = (response) => {
        if (this.isOver || halted.aborted) return;
        this.isOver = true;
        listening.abort();
        show("gap");
        if (!hasButtonsBelow || prompt.kind === "rating") showButtons(null);
        resolve(response);
      };
      const miss = () => end({ given: { timed_out: 1 }, input: null, at: deadline });
      if (prompt.deadline_ms) setTimeout(miss, deadline - performance.now());
      listen(prompt, listening.signal, (event, given, input) => {
        const at = timeOf(event);
        if (!given || at < since) return;
        event.preventDefault();
        if (at > deadline) miss();
        else end({ given, input, at });
      });
    });
    setScreen(screenOf(prompt));
  }
}

/**
 * @param {Prompt} prompt
 * @param {AbortSignal} signal
 * @param {(event: Event, given: Given | null, input: string) => void} take
 */
function listen(prompt, signal, take) {
  /** @param {string | undefined} option @returns {Given | null} */
  const chosen = (option) => {
    if (option === undefined) return null;
    return prompt.kind === "rating" ? { confidence: Number(option) } : { choice: option };
  };
  /** @param {PointerEvent} event */
  const onPointer = (event) => {
    // Ctrl with a click is the right click of a Mac.
    if (event.button !== 0 || event.ctrlKey || !event.isPrimary) return;
    const given = prompt.kind === "click" ? placeOf(event) : chosen(optionAt(prompt, event));
    take(event, given, ["touch", "pen"].includes(event.pointerType) ? event.pointerType : "mouse");
  };
  /** A button pressed with Enter or by a screen reader gets a click with no pointer.
   * @param {MouseEvent} event */
  const onClick = (event) =>
    event.detail || take(event, chosen(optionAt(prompt, event)), "keyboard");
  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    if (event.repeat || event.altKey || event.ctrlKey || event.metaKey) return;
    const at = prompt.keys.findIndex((keys) => keys.includes(keyOf(event)));
    take(event, chosen(prompt.options[at]), "keyboard");
  };
  stage.addEventListener("pointerdown", onPointer, { signal });
  stage.addEventListener("click", onClick, { signal });
  addEventListener("keydown", onKey, { signal });
}

/**
 * A French keyboard's digits need Shift, and a Russian one has no Latin letters: there the key's
 * place counts.
 * @param {KeyboardEvent} event
 */
function keyOf({ key, code }) {
  if (/^[a-z0-9]$/i.test(key)) return key.toLowerCase();
  return /^(?:Digit|Key)(.)$/.exec(code)?.[1]?.toLowerCase() ?? key;
}

/** A button's option, or that of one of the pictures side by side.
 * @param {Prompt} prompt @param {Event} event */
function optionAt(prompt, { target }) {
  if (!(target instanceof Element)) return undefined;
  const isPlace = target.parentElement === frame && frame.childElementCount > 1;
  if (isPlace) return prompt.options[[...frame.children].indexOf(target)];
  return target.closest("button")?.dataset[prompt.kind];
}

/**
 * In the native picture's pixels, whose centres are at whole numbers.
 * @param {PointerEvent} event
 */
function placeOf({ target, clientX, clientY }) {
  if (!(target instanceof Node && frame.contains(target))) return null;
  const box = frame.getBoundingClientRect();
  /** @param {number} share @param {number} sidePx */
  const native = (share, sidePx) =>
    Math.round(100 * (Math.min(Math.max(share, 0), 1) * sidePx - 0.5)) / 100;
  return {
    x: native((clientX - box.left) / box.width, plan.imagePx),
    y: native((clientY - box.top) / box.height, plan.imageHeightPx),
  };
}
