// What the server says of the study. It holds nothing about any one trial.

import { byId } from "../dom.js";

/**
 * @typedef {{phase: "training" | "test", block: number, trials: number, attempt: number}} Run
 * @typedef {{show: string, ms: number | string | null, pictures: string[]}} Frame
 * @typedef {object} Prompt
 * @property {"click" | "choice" | "rating"} kind
 * @property {string[]} options
 * @property {string[][]} keys
 * @property {number | null} from_frame Answers count from its onset; if null, after all frames.
 * @property {number} deadline_ms
 */

/**
 * @typedef {object} Plan
 * @property {string} study
 * @property {string} api
 * @property {string} version
 * @property {string} door "open" if someone new can start, or else why not.
 * @property {string | null} identity The recruitment ID in the link.
 * @property {boolean} pilot
 * @property {boolean} lacksId
 * @property {string} mode How subjects are recruited.
 * @property {string} wayBack The platform's own page, or empty.
 * @property {boolean} questionnaire
 * @property {{calibration: string, size_deg: number, full_screen: boolean}} display
 * @property {string} codeAlphabet
 * @property {number} codeLength
 * @property {number} imagePx The native width.
 * @property {number} imageHeightPx
 * @property {number[]} sizeStepsPx
 * @property {number} grey
 * @property {Frame[]} frames
 * @property {boolean} variesByTrial Whether each trial has durations of its own.
 * @property {[Prompt, ...Prompt[]]} prompts The answer, then any rating.
 * @property {{after: "trial" | "run", in_test_too: boolean} | null} feedback
 * @property {Run[]} runs
 * @property {number} answersNeeded Right ones, in a run that is an attempt at the criterion.
 * @property {boolean} mayStopEarly Whether the test may have fewer trials than its runs.
 */

/**
 * @typedef {"before" | "after"} When
 * @typedef {object} Question
 * @property {string} name
 * @property {string} text
 * @property {"choice" | "scale" | "number" | "text"} kind
 * @property {When} when
 * @property {boolean} required
 * @property {string[] | null} options
 * @property {number | null} min
 * @property {number | null} max
 * @property {string[] | null} ends
 */

/**
 * @typedef {object} Wording All that subjects are told and asked.
 * @property {string} wording Its digest.
 * @property {string} language
 * @property {string} direction
 * @property {boolean} isPlain As in release 0.1, which said nothing of duration or progress.
 * @property {Record<string, string>} texts
 * @property {Record<string, string>} markup The server's HTML, for the texts that are Markdown.
 * @property {number} minutes
 * @property {Question[]} questions
 */

/** @type {Plan & Wording} What a new subject would get. */
export const pagesPlan = JSON.parse(byId("plan").textContent ?? "");
export const plan = { ...pagesPlan };

/** @param {Wording | null} own A session's, if it started with another version than the page's. */
export function useWording(own) {
  // A text that a later release has added is only in the page's.
  Object.assign(plan, pagesPlan, own, { texts: { ...pagesPlan.texts, ...own?.texts } });
  document.title = text("page_title");
  document.documentElement.lang = plan.language;
  document.documentElement.dir = plan.direction;
  const illustrations = /** @type {HTMLTemplateElement} */ (byId("illustrations"));
  for (const part of [document, illustrations.content]) {
    for (const each of part.querySelectorAll("[data-text]"))
      each.textContent = text(each.getAttribute("data-text") ?? "");
  }
}

/** @param {Run[]} runs */
export const countTrials = (runs) => runs.reduce((sum, run) => sum + run.trials, 0);

export const totalTrials = countTrials(plan.runs);

/**
 * @param {string} key
 * @param {Record<string, string | number>} [values] For the text's {placeholders}.
 */
export function text(key, values = {}) {
  return filled(plan.texts[key] ?? key, values);
}

/** @param {string} words @param {Record<string, string | number>} values */
export function filled(words, values) {
  return words.replace(/\{(\w+)\}/g, (whole, name) => written(values[name] ?? whole));
}

/** @param {string | number} value A number gets the language's decimal comma, if it has one. */
export function written(value) {
  if (typeof value === "string" || Number.isInteger(value)) return String(value);
  return String(value).replace(".", hasDecimalComma() ? "," : ".");
}

function hasDecimalComma() {
  try {
    return (0.5).toLocaleString([plan.language, "en"]).includes(",");
  } catch {
    return false; // The study's code is not one that browsers know.
  }
}
