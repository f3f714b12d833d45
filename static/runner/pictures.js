// Images are fetched far ahead and decoded before their trial, so the network is never inside one.

import { sleep } from "../dom.js";
import { call } from "./api.js";
import { plan, text, totalTrials } from "./plan.js";

const AHEAD = 30;
const KEPT_BEHIND = 50; // For the feedback after training.
const LANES = 3;
const PARTS = plan.timing.mask_ms ? ["image", "mask"] : ["image"];

export class Pictures {
  /** @type {Map<number, Promise<Blob[]>>} */
  #files = new Map();
  #current = 1;
  #busyLanes = 0;

  /** @param {string} code @param {number} sizePx */
  constructor(code, sizePx) {
    this.code = code;
    this.sizePx = sizePx;
  }

  /** @param {number} trial The next one to be shown. */
  fetchAhead(trial) {
    this.#current = trial;
    this.#files.delete(trial - KEPT_BEHIND - 1);
    for (let lane = this.#busyLanes; lane < LANES; lane++) this.#runLane();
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

  async #runLane() {
    this.#busyLanes++;
    for (let trial = this.#firstMissing(); trial; trial = this.#firstMissing()) {
      await this.#fetch(trial).catch(() => {}); // A refusal surfaces when its trial comes.
    }
    this.#busyLanes--;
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
    const files =
      this.#files.get(trial) ??
      Promise.all(PARTS.map((part) => call(`${part}/${trial}/${this.sizePx}`, this.code)));
    this.#files.set(trial, files);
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
