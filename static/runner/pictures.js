// Images are fetched far ahead and decoded before their trial, so the network is never inside one.

import { sleep } from "../dom.js";
import { call } from "./api.js";
import { plan, text, totalTrials } from "./plan.js";

const AHEAD = 30;
const DUE_SOON = 3;
const PUT_OFF_MS = 2500;
const KEPT_BEHIND = 50; // For the feedback after training.
const PARTS = plan.timing.mask_ms ? ["image", "mask"] : ["image"];

export class Pictures {
  /** @type {Map<number, Promise<Blob[]>>} */
  #files = new Map();
  #current = 1;
  #fetching = false;

  /** @param {string} code @param {number} sizePx */
  constructor(code, sizePx) {
    this.code = code;
    this.sizePx = sizePx;
  }

  /**
   * One at a time, so that a crowd's look-ahead never swamps the server.
   * @param {number} trial The next one to be shown.
   */
  async fetchAhead(trial) {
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
   * @returns {Promise<HTMLImageElement[]>} The image, then any mask, ready to paint at once.
   */
  async decoded(trial) {
    for (;;) {
      const images = (await this.#fetch(trial)).map(toImage);
      try {
        await Promise.all(images.map((image) => image.decode()));
        return images;
      } catch {
        release(images);
        this.#files.delete(trial); // It was damaged on the way.
        await sleep(500);
      }
    }
  }

  #firstMissing() {
    const last = Math.min(this.#current + AHEAD, totalTrials);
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
    /** @type {Blob[]} */
    const files = [];
    while (files.length < PARTS.length) {
      // A busy server may put off an image that is not due soon.
      const canWait = trial > this.#current + DUE_SOON;
      const path = `${PARTS[files.length]}/${trial}/${this.sizePx}`;
      const file = await call(
        path,
        this.code,
        undefined,
        canWait ? { Prefer: "respond-async" } : {},
      );
      if (file instanceof Blob) files.push(file);
      else await sleep(PUT_OFF_MS * (0.5 + Math.random()));
    }
    return files;
  }
}

/** @param {HTMLImageElement[]} images */
export function release(images) {
  for (const image of images) URL.revokeObjectURL(image.src);
}

/** @param {Blob} file */
function toImage(file) {
  const image = new Image();
  image.alt = text("picture");
  image.draggable = false;
  image.decoding = "sync"; // Never a frame with the image still missing.
  image.src = URL.createObjectURL(file);
  return image;
}
