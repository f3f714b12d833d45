// Answers wait here, across reloads, until the server has acknowledged them.

import { call, isRefusal } from "./api.js";
import { forget, keysAfter, recall, remember } from "./memory.js";
import { forgetUnowned, isOwned } from "./owners.js";
import { plan, totalTrials } from "./plan.js";

const MAX_AT_ONCE = 50;
const MAX_REFUSALS = 6;
const ANSWERS = `answer ${plan.api} `;

/** @param {string} code @param {number} trial */
const keyOf = (code, trial) => `${ANSWERS}${code} ${trial}`;

/** @param {string} code */
const trialsHeld = (code) => keysAfter(`${ANSWERS}${code} `).map(Number);

export class Outbox {
  /** @type {Promise<void> | null} */
  #sending = null;
  #refusals = 0;
  /** The trials that can be shown so far. Where answers decide them, each save adds to it. */
  assigned = totalTrials;
  /** The most that the session may come to. */
  planned = totalTrials;
  /** Whether the last attempt at the training criterion has failed. */
  failedTraining = false;

  /**
   * @param {string} code
   * @param {string} tab
   * @param {number} stored How many trials the server is known to have.
   */
  constructor(code, tab, stored) {
    this.code = code;
    this.tab = tab;
    this.stored = stored;
  }

  /**
   * @param {{stored: number, assigned?: number, planned?: number, screened_out?: boolean}} receipt
   * The server's. Its `stored` passes over training that the subject does not need.
   */
  follow({ stored, assigned = this.assigned, planned = this.planned, screened_out = false }) {
    Object.assign(this, { stored, assigned, planned, failedTraining: screened_out && stored > 0 });
    return this;
  }

  /** The first trial with no answer, here or on the server. */
  nextTrial() {
    let trial = this.stored + 1;
    while (recall(this.#key(trial))) trial++;
    return trial;
  }

  /** @param {{trial: number}} answer */
  add(answer) {
    if (!recall(this.#key(answer.trial))) remember(this.#key(answer.trial), answer);
  }

  /** Resolves when nothing is left that can be sent. */
  send() {
    this.#sending ??= this.#sendAll().finally(() => {
      this.#sending = null;
    });
    return this.#sending;
  }

  /** @param {number} trial */
  #key(trial) {
    return keyOf(this.code, trial);
  }

  async #sendAll() {
    while (this.nextTrial() > this.stored + 1) {
      // After a refusal they go one by one, to find the answer at fault.
      const count = Math.min(this.nextTrial() - this.stored - 1, this.#refusals ? 1 : MAX_AT_ONCE);
      const trials = Array.from({ length: count }, (_, at) => this.stored + 1 + at);
      const answers = trials.map((trial) => recall(this.#key(trial)));
      try {
        const receipt = await call("answers", this.code, { tab: this.tab, answers });
        if (!(receipt.stored >= this.stored + count))
          throw new Error("The save was not acknowledged.");
        for (const trial of trials) forget(this.#key(trial));
        this.follow(receipt);
        this.#refusals = 0;
      } catch (error) {
        if (isRefusal(error, "elsewhere")) await setAside(this.code, trialsHeld(this.code));
        if (!isRefusal(error, "invalid") || ++this.#refusals > MAX_REFUSALS) throw error;
        // Refused twice, it can never be stored. Its trial is asked again, and the rest follow.
        if (this.#refusals % 2 === 0) forget(this.#key(this.stored + 1));
      }
    }
  }
}

/**
 * Tells the server of answers that cannot count, as another browser has taken the session over.
 * Those for trials that it has not reached stay, in case the subject comes back here.
 * @param {string} code
 * @param {number[]} trials
 */
async function setAside(code, trials) {
  for (let start = 0; start < trials.length; start += MAX_AT_ONCE) {
    const some = trials.slice(start, start + MAX_AT_ONCE);
    const answers = some.map((trial) => recall(keyOf(code, trial)));
    const { stored } = await call("set-aside", code, { tab: "", answers });
    for (const trial of some) if (trial <= stored) forget(keyOf(code, trial));
  }
}

/** @param {string} code */
export function dropAnswers(code) {
  for (const trial of trialsHeld(code)) forget(keyOf(code, trial));
}

/**
 * Sends what earlier subjects left unsent on this computer, and what `own` has been overtaken on.
 * @param {Outbox | null} own
 */
export async function sendLeftovers(own) {
  const codes = new Set(keysAfter(ANSWERS).map((key) => key.split(" ")[0] ?? ""));
  for (const code of codes) {
    const trials = trialsHeld(code);
    try {
      if (code === own?.code) {
        const overtaken = trials.filter((trial) => trial <= own.stored);
        await setAside(code, overtaken);
      } else {
        await new Outbox(code, recall(`tab ${code}`) ?? "", Math.min(...trials) - 1).send();
      }
    } catch (error) {
      // After any other refusal they stay, for their owner's return.
      const isSetAside = isRefusal(error, "elsewhere") && !isOwned(code);
      if (isSetAside || isRefusal(error, "withdrawn")) dropAnswers(code);
    }
  }
  forgetUnowned();
}
