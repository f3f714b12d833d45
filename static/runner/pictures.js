// Images are fetched far ahead and decoded before their trial, so the network is never inside one.

import { sleep } from "../dom.js";
import { call } from "./api.js";
import { plan, text } from "./plan.js";

const AHEAD = 30;
const DUE_SOON = 3;
const PUT_OFF_MS = 2500;
const KEPT_BEHIND = 50; // For the feedback after training.
const NAMES = [...new Set(plan.frames.flatMap((frame) => frame.pictures))];

/**
 * @typedef {(number | null)[]} Durations Of each frame.
 * @typedef {{files: Map<string, Blob>, durations: Durations}} Fetched
 * @typedef {{images: HTMLImageElement[][], durations: Durations}} Loaded Each frame's images.
 */

export class Pictures {
  /** @type {Map<number, Promise<Fetched>>} */
  #files = new Map();
  #current = 1;
  #fetching = false;

  /** @param {import("./outbox.js").Outbox} outbox @param {number} sizePx */
  constructor(outbox, sizePx) {
    this.outbox = outbox;
    this.code = outbox.code;
    this.sizePx = sizePx;
  }

  /**
   * One at a time, so that a crowd's look-ahead never swamps the server.
   * @param {number} trial The next one to be shown, if that has changed.
   */
  async fetchAhead(trial = this.#current) {
    this.#current = trial;
    this.#files.delete(trial - KEPT_BEHIND - 1);
    if (this.#fetching) return;
    this.#fetching = true;
    for (let next = this.#firstMissing(); next; next = this.#firstMissing()) {
      await this.#fetch(next).catch(() => {}); // A refusal surfaces when its trial comes.
    }
    this.#fetching = false;
  }

  /**
   * @param {number} trial
   * @returns {Promise<Loaded>} Ready to paint at once.
   */
  async decoded(trial) {
    for (;;) {
      const { files, durations } = await this.#fetch(trial);
      const images = plan.frames.map(({ pictures }) =>
        pictures.map((name) => toImage(files, name)),
      );
      try {
        await Promise.all(images.flat().map((image) => image.decode()));
        return { images, durations };
      } catch {
        release(images.flat());
        this.#files.delete(trial); // It was damaged on the way.
        await sleep(500);
      }
    }
  }

  /** For feedback. @param {number} trial @param {string} name */
  async picture(trial, name) {
    return toImage((await this.#fetch(trial)).files, name);
  }

  #firstMissing() {
    const last = Math.min(this.#current + AHEAD, this.outbox.assigned);
    for (let trial = this.#current; trial <= last; trial++) {
      if (!this.#files.has(trial)) return trial;
    }
    return 0;
  }

  /** @param {number} trial */
  #fetch(trial) {
    const files = this.#files.get(trial) ?? this.#download(trial);
    this.#files.set(trial, files);
    return files;
  }

  /** @param {number} trial */
  async #download(trial) {
    /** @type {Map<string, Blob>} */
    const files = new Map();
    for (const name of NAMES) {
      while (!files.has(name)) {
        // A busy server may put off an image that is not due soon.
        /** @type {Record<string, string>} */
        const headers = trial > this.#current + DUE_SOON ? { Prefer: "respond-async" } : {};
        const file = await call(`${name}/${trial}/${this.sizePx}`, this.code, undefined, headers);
        if (file instanceof Blob) files.set(name, file);
        else await sleep(PUT_OFF_MS * (0.5 + Math.random()));
      }
    }
    const durations = plan.variesByTrial
      ? await call(`durations/${trial}`, this.code)
      : plan.frames.map(({ ms }) => ms);
    return { files, durations };
  }
}

/** @param {HTMLImageElement[]} images */
export function release(images) {
  for (const image of images) URL.revokeObjectURL(image.src);
}

/** @param {Map<string, Blob>} files @param {string} name */
function toImage(files, name) {
  const image = new Image();
  image.alt = text("picture");
  image.draggable = false;
  image.decoding = "sync"; // Never a frame with the image still missing.
  image.src = URL.createObjectURL(files.get(name) ?? new Blob());
  return image;
}
