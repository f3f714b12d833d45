// The subject beside the model, on the last screen.

import { element } from "../dom.js";
import { text } from "./plan.js";
import { paragraphs } from "./screens.js";

/** @typedef {{trials: number, right?: number, model_right?: number, same?: number}} Comparison */

/** @param {Comparison} counts */
export function comparison({ trials, right = 0, model_right, same }) {
  /** @param {string} key @param {number} found */
  const bar = (key, found) =>
    element(
      "label",
      {},
      text(key, { found, trials }),
      element("progress", { value: found, max: trials }),
    );
  const parts = [];
  if (same !== undefined) {
    parts.push(...paragraphs("comparison_same", { same, trials }));
  } else if (model_right === undefined) {
    parts.push(...paragraphs("score", { found: right, trials }));
  } else {
    const bars = [bar("comparison_you", right), bar("comparison_model", model_right)];
    parts.push(...paragraphs("comparison"), ...bars);
  }
  return element("section", { id: "comparison" }, ...parts);
}
