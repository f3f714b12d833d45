// Asking the server, which does all the mathematics, and showing what it says.

import { oneAtATime } from "../dom.js";

const TIMEOUT_MS = 10_000;

/** @param {ParentNode} within @param {string} selector */
export function all(within, selector) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/** @param {number} value @param {number} [decimals] At most. */
export function say(value, decimals = 1) {
  const options = { maximumFractionDigits: decimals };
  return (+value.toFixed(decimals) || 0).toLocaleString("en", options).replace("-", "−");
}

/** @param {HTMLElement} section @param {Record<string, string>} values By `data-value`. */
export function showValues(section, values) {
  for (const place of all(section, "[data-value]")) {
    place.textContent = values[place.dataset.value ?? ""] ?? "";
  }
}

/** @param {HTMLElement} section @param {Record<string, string>} paths By `data-path`. */
export function showPaths(section, paths) {
  for (const path of all(section, "[data-path]")) {
    path.setAttribute("d", paths[path.dataset.path ?? ""] ?? "");
  }
}

/** @param {string} url @returns {Promise<{answer?: any, problem?: string}>} */
async function ask(url) {
  try {
    const reply = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const answer = await reply.json();
    return reply.ok ? { answer } : { problem: answer.error ?? "The server could not answer." };
  } catch {
    return { problem: "The server could not be reached." };
  }
}

/**
 * Makes the function that brings a section up to date with its controls. If that fails, the
 * section shows the reason in place of answers that belong to other settings.
 * @template Answer
 * @param {HTMLElement} section
 * @param {() => string} address Of the answer to the controls as they are now.
 * @param {(answer: Answer | undefined) => void} show
 */
export function updater(section, address, show) {
  const notice = /** @type {HTMLElement} */ (section.querySelector(".problem"));
  const update = oneAtATime(async () => {
    if (section.dataset.state === "ready") section.dataset.state = "waiting";
    const { answer, problem } = await ask(address());
    section.dataset.state = problem ? "failed" : "ready";
    notice.hidden = !problem;
    notice.firstElementChild?.replaceChildren(problem ?? "");
    show(answer);
  });
  notice.querySelector("button")?.addEventListener("click", update);
  return update;
}
