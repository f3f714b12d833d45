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
 * @property {Record<string, string>} texts
 */

/** @type {Plan} */
export const plan = JSON.parse(byId("plan").textContent ?? "");

/** @param {Run[]} runs */
export const countTrials = (runs) => runs.reduce((sum, run) => sum + run.trials, 0);

export const totalTrials = countTrials(plan.runs);

/**
 * @param {string} key
 * @param {Record<string, string | number>} [values] For the text's {placeholders}.
 */
export function text(key, values = {}) {
  return (plan.texts[key] ?? key).replace(
    /\{(\w+)\}/g,
    (whole, name) => `${values[name] ?? whole}`,
  );
}
