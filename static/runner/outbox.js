// Answers wait here, across reloads, until the server has acknowledged them.

import { call, Refusal } from "./api.js";
import { forget, keysAfter, recall, remember } from "./memory.js";
import { plan } from "./plan.js";

const MAX_AT_ONCE = 50;
const MAX_REFUSALS = 6;
const ANSWERS = `answer ${plan.api} `;

export class Outbox {
  /** @type {Promise<void> | null} */
  #sending = null;
  #refusals = 0;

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
    return `${ANSWERS}${this.code} ${trial}`;
  }

  async #sendAll() {
    while (this.nextTrial() > this.stored + 1) {
      // After a refusal they go one by one, to find the answer at fault.
      const count = Math.min(this.nextTrial() - this.stored - 1, this.#refusals ? 1 : MAX_AT_ONCE);
      const trials = Array.from({ length: count }, (_, at) => this.stored + 1 + at);
      const answers = trials.map((trial) => recall(this.#key(trial)));
      try {
        const { stored } = await call("answers", this.code, { tab: this.tab, answers });
        if (!(stored >= this.stored + count)) throw new Error("The save was not acknowledged.");
        for (const trial of trials) forget(this.#key(trial));
        this.stored = stored;
        this.#refusals = 0;
      } catch (error) {
        const invalid = error instanceof Refusal && error.code === "invalid";
        if (!invalid || ++this.#refusals > MAX_REFUSALS) throw error;
        // Refused twice, it can never be stored. Its trial is asked again, and the rest follow.
        if (this.#refusals % 2 === 0) forget(this.#key(this.stored + 1));
      }
    }
  }
}

/**
 * Sends what earlier subjects left unsent on this computer, and clears what is stored already.
 * @param {(code: string) => string | undefined} tabOf
 * @param {Outbox | null} own
 */
export function sendLeftovers(tabOf, own) {
  /** @type {Map<string, number>} */
  const firstTrials = new Map();
  for (const key of keysAfter(ANSWERS)) {
    const [code = "", trial] = key.split(" ");
    if (code !== own?.code) {
      firstTrials.set(code, Math.min(Number(trial), firstTrials.get(code) ?? Infinity));
    } else if (Number(trial) <= own.stored) {
      forget(ANSWERS + key);
    }
  }
  for (const [code, trial] of firstTrials) {
    // If they are refused they stay, for their owner's return.
    new Outbox(code, tabOf(code) ?? "", trial - 1).send().catch(() => {});
  }
}
