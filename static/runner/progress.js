// How long a session is, and how far it has come. Only test trials count: practice may repeat.

import { element } from "../dom.js";
import { countTrials, plan, text, totalTrials } from "./plan.js";
import { paragraphs } from "./screens.js";

export const testTrials = countTrials(plan.runs.filter((run) => run.phase === "test"));
const practiceTrials = totalTrials - testTrials;

/** @param {string} key Of a text with a length, which may be only an upper bound. */
export const bounded = (key) => (plan.mayStopEarly ? `${key}_at_most` : key);

export const duration = () =>
  plan.isPlain ? [] : paragraphs(bounded("duration"), { minutes: plan.minutes });

/** @param {number} passed The places behind the subject, practice included. */
export function counts(passed) {
  if (plan.isPlain) return { answered: passed, trials: totalTrials };
  return { answered: Math.max(0, passed - practiceTrials), trials: testTrials };
}

/** @param {number} passed As above. */
export function progress(passed) {
  if (plan.isPlain) return [];
  const { answered, trials } = counts(passed);
  const said = text(bounded("progress"), { answered, trials });
  const aside = passed > 0 && !answered ? ` ${text("progress_practice")}` : "";
  const bar = element("progress", { value: answered, max: trials });
  return [element("label", { id: "progress" }, said + aside, bar)];
}
