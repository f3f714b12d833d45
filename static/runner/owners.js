// Whose private codes this browser holds. On a shared computer they must not pile up.

import { forget, keysAfter, recall, remember } from "./memory.js";
import { plan } from "./plan.js";

const KEPT_FOR_MS = 24 * 3600 * 1000;
/** What is remembered of a session, each under "NOTE CODE". */
const NOTES = ["tab", "display", "showings", "typed-before", "typed-after", "left", "visit"];

/**
 * @typedef {object} Owner
 * @property {string} key
 * @property {string} code
 * @property {boolean} isOfThisStudy
 * @property {boolean} pilot
 * @property {string | null} identity
 * @property {{link: string, at: number} | null} visit The latest.
 */

/** @returns {Owner[]} The latest visitor first. */
function owners() {
  const found = keysAfter("code ").map((rest) => {
    const [api, study, pilot, identity] = JSON.parse(rest);
    const key = `code ${rest}`;
    const code = recall(key);
    const isOfThisStudy = api === plan.api && study === plan.study;
    return { key, code, isOfThisStudy, pilot, identity, visit: recall(`visit ${code}`) };
  });
  return found.sort((a, b) => (b.visit?.at ?? 0) - (a.visit?.at ?? 0));
}

export const latestOwner = () => owners().find((each) => each.isOfThisStudy);

/** The same link is the same person, even if the study now reads another ID from it. */
export function ownerOfLink() {
  const here = owners().filter((each) => each.isOfThisStudy);
  return (
    here.find((each) => each.visit?.link === location.search) ??
    here.find((each) => each.pilot === plan.pilot && each.identity === plan.identity)
  );
}

/** @param {string} code */
export function noteVisit(code) {
  remember(`visit ${code}`, { link: location.search, at: Date.now() });
}

/**
 * Someone new has this browser. An earlier subject's code is kept only for a day, and only if
 * their own link would bring them back to it.
 * @param {string} code
 */
export function handOverTo(code) {
  for (const each of owners()) {
    const sameDoor = each.isOfThisStudy && each.pilot === plan.pilot;
    const isSomeoneElse = sameDoor || (plan.identity !== null && each.identity !== plan.identity);
    const cannotReturn = sameDoor && (each.identity === null || plan.mode === "lab");
    const isStale = Date.now() - (each.visit?.at ?? Date.now()) > KEPT_FOR_MS;
    if (isStale || cannotReturn || (isSomeoneElse && recall(`left ${each.code}`))) forget(each.key);
  }
  remember(`code ${JSON.stringify([plan.api, plan.study, plan.pilot, plan.identity])}`, code);
  noteVisit(code);
  forgetUnowned();
}

/** Unsent answers stay, and keep the code until they have been sent. @param {string} code */
export function disown(code) {
  for (const each of owners()) if (each.code === code) forget(each.key);
  forgetUnowned();
}

/** The code then survives a reload, but not the closing of this tab. @param {string} code */
export function keepInThisTabOnly(code) {
  const own = owners().filter((each) => each.code === code);
  for (const key of [...own.map((each) => each.key), ...NOTES.map((note) => `${note} ${code}`)]) {
    const value = recall(key);
    forget(key);
    remember(key, value, true);
  }
}

/** @param {string} code */
export const isOwned = (code) => owners().some((each) => each.code === code);

export function forgetUnowned() {
  const unsent = keysAfter("answer ").map((key) => key.split(" ")[1]);
  const needed = new Set([...owners().map((each) => each.code), ...unsent]);
  for (const note of NOTES) {
    for (const code of keysAfter(`${note} `)) if (!needed.has(code)) forget(`${note} ${code}`);
  }
}
