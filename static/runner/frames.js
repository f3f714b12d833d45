// Time in frames. Code after `await clock.next()` runs before that frame is painted.

import { halted } from "./screens.js";

const USUAL_FRAME_MS = 1000 / 60;

export class FrameClock {
  /** The latest frame's time, on the same clock as events' timestamps. */
  now = 0;
  /** @type {number[]} */
  #intervals = [];

  /** Starts counting from the next frame. The wait for it is not a frame interval. */
  async start() {
    this.now = await nextFrame();
    return this.now;
  }

  async next() {
    const time = await nextFrame();
    this.#intervals.push(time - this.now);
    this.now = time;
    return time;
  }

  /**
   * Returns in the frame nearest to `time`, so that a dropped frame does not lengthen a phase.
   * @param {number} time
   * @param {() => boolean} [isOver] Ends the wait early.
   */
  async until(time, isOver = () => false) {
    while (this.now + this.frameMs() / 2 < time && !isOver()) await this.next();
    return this.now;
  }

  frameMs() {
    const recent = this.#intervals.slice(-61).sort((a, b) => a - b);
    return recent[(recent.length - 1) >> 1] ?? USUAL_FRAME_MS;
  }

  lateFrames() {
    const limit = 1.5 * this.frameMs();
    return this.#intervals.filter((interval) => interval > limit).length;
  }
}

/** @returns {Promise<number>} */
function nextFrame() {
  return new Promise((resolve) => requestAnimationFrame((time) => halted.aborted || resolve(time)));
}

/** @type {Map<string, number>} */
const presented = new Map();
/** @param {any[]} entries */
const note = (entries) => entries.map((entry) => presented.set(entry.identifier, entry.renderTime));
const observer = globalThis.PerformanceObserver?.supportedEntryTypes?.includes("element")
  ? new PerformanceObserver((list) => note(list.getEntries()))
  : null;
observer?.observe({ type: "element" });

/**
 * Chromium reports when an image's first frame reached the display (Element Timing).
 * @param {HTMLImageElement} image Not yet shown.
 * @returns {() => number | undefined} That time, if the browser has told it by then.
 */
export function watchPresentation(image) {
  image.setAttribute("elementtiming", image.src);
  return () => {
    note(observer?.takeRecords() ?? []);
    return presented.get(image.src) || undefined;
  };
}
