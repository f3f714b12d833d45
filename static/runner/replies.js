// Answers to the experimenter's own questions wait here until the server has them.

import { call, isRefusal } from "./api.js";
import { forget, keysAfter, recall, remember } from "./memory.js";
import { plan } from "./plan.js";

const HELD = `replies ${plan.api} `;

/** @param {string} code @param {string} when @param {object} answers */
export function holdReplies(code, when, answers) {
  remember(`${HELD}${code} ${when}`, { when, answers });
}

/** @param {string} code @param {string} when @returns {Promise<boolean>} False if none wait. */
export async function sendReplies(code, when) {
  const key = `${HELD}${code} ${when}`;
  const held = recall(key);
  if (!held) return false;
  try {
    await call("replies", code, held);
  } catch (error) {
    // These can never be stored. The questions are asked again, if the session goes on.
    if (isRefusal(error, "invalid", "withdrawn")) forget(key);
    throw error;
  }
  forgetReplies(code, when);
  return true;
}

/** @param {string} code @param {string} when */
export function forgetReplies(code, when) {
  forget(`${HELD}${code} ${when}`);
  forget(`typed-${when} ${code}`);
}

/** Sends what earlier subjects left unsent on this computer. @param {string} [own] A code. */
export function sendLeftoverReplies(own) {
  for (const [code = "", when = ""] of keysAfter(HELD).map((key) => key.split(" "))) {
    if (code !== own) sendReplies(code, when).catch(() => {}); // They stay, for their owner.
  }
}

/** @param {string} code */
export function dropReplies(code) {
  for (const when of keysAfter(`${HELD}${code} `)) forgetReplies(code, when);
}
