// The grey field, with the image placed on whole device pixels.

import { byId, element } from "../dom.js";
import { pixelRatio, timeOf } from "./browser.js";
import { plan, text } from "./plan.js";
import { halted, setScreen } from "./screens.js";

const CHOICE_KEYS = ["ArrowLeft", "ArrowRight"];
export const CHOICE_KEY_LABELS = { first: "←", second: "→" };

const stage = byId("stage");
const frame = byId("frame");
let sizePx = plan.imagePx;

/**
 * @typedef {{x: number, y: number} | {choice: string}} Given
 * @typedef {{given: Given, input: string, at: number}} Response
 */

stage.style.backgroundColor = `rgb(${plan.grey} ${plan.grey} ${plan.grey})`;
document.body.style.backgroundColor = stage.style.backgroundColor;
stage.addEventListener("contextmenu", (event) => event.preventDefault());
addEventListener("resize", place);

/** @param {number} devicePx The image keeps this size through zooming, and is never resampled. */
export function openStage(devicePx) {
  sizePx = devicePx;
  stage.hidden = halted.aborted;
  place();
}

export function closeStage() {
  stage.hidden = true;
}

function place() {
  const ratio = pixelRatio();
  const side = sizePx / ratio;
  // A multiple of four is a whole pixel, CSS and device alike, at the usual ratios.
  /** @param {number} room */
  const start = (room) =>
    Math.round(Math.max(0, Math.floor((room - side) / 8)) * 4 * ratio) / ratio;
  Object.assign(frame.style, {
    left: `${start(innerWidth)}px`,
    top: `${start(innerHeight)}px`,
    width: `${side}px`,
    height: `${side}px`,
  });
}

/** @param {string} screen @param {HTMLElement} [content] It becomes `#stimulus`. */
export function show(screen, content = element("div")) {
  content.id = "stimulus";
  frame.replaceChildren(content);
  setScreen(screen);
}

export function shownPx() {
  return frame.getBoundingClientRect().width * pixelRatio() * (visualViewport?.scale ?? 1);
}

/** The question with its two buttons. */
export function choicePanel() {
  const labels = Object.values(CHOICE_KEY_LABELS);
  const buttons = plan.choices.map((choice, at) =>
    element(
      "button",
      { "data-choice": choice },
      element("kbd", {}, labels[at] ?? ""),
      text(`choice_${choice}`),
    ),
  );
  const question = element("p", {}, text("question"));
  return element("div", { class: "choices" }, question, element("div", { dir: "ltr" }, ...buttons));
}

/**
 * The first answer made after `since`. The stage is cleared as it is taken, so there is no second.
 * @param {number} since
 * @returns {Promise<Response>}
 */
export function takeResponse(since) {
  const listening = new AbortController();
  const options = { signal: listening.signal };
  return new Promise((resolve) => {
    /** @param {Event} event @param {Given | null} given @param {string} input */
    function take(event, given, input) {
      if (!given || timeOf(event) < since || halted.aborted) return;
      event.preventDefault();
      listening.abort();
      show("gap");
      resolve({ given, input, at: timeOf(event) });
    }
    frame.addEventListener(
      "pointerdown",
      (event) => {
        // Ctrl with a click is the right click of a Mac.
        if (event.button !== 0 || event.ctrlKey || !event.isPrimary) return;
        const given = plan.choices.length ? choiceAt(event) : placeOf(event);
        take(
          event,
          given,
          ["touch", "pen"].includes(event.pointerType) ? event.pointerType : "mouse",
        );
      },
      options,
    );
    // A button pressed with Enter or by a screen reader gets a click with no pointer.
    frame.addEventListener(
      "click",
      (event) => event.detail || take(event, choiceAt(event), "keyboard"),
      options,
    );
    addEventListener(
      "keydown",
      (event) => {
        const choice = plan.choices[CHOICE_KEYS.indexOf(event.key)];
        if (choice && !event.repeat && !event.altKey && !event.metaKey)
          take(event, { choice }, "keyboard");
      },
      options,
    );
  });
}

/** @param {Event} event */
function choiceAt({ target }) {
  const choice = target instanceof Element && target.closest("button")?.dataset.choice;
  return choice ? { choice } : null;
}

/**
 * In the native image's pixels, whose centres are at whole numbers.
 * @param {PointerEvent} event
 */
function placeOf({ clientX, clientY }) {
  const box = frame.getBoundingClientRect();
  /** @param {number} share */
  const native = (share) =>
    Math.round(100 * (Math.min(Math.max(share, 0), 1) * plan.imagePx - 0.5)) / 100;
  return {
    x: native((clientX - box.left) / box.width),
    y: native((clientY - box.top) / box.height),
  };
}
