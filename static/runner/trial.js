// One trial: the task's frames, then its prompts.

import { element, sleep } from "../dom.js";
import { isHidden, totals, untilVisible } from "./attention.js";
import { pixelRatio } from "./browser.js";
import { FrameClock, watchPresentation } from "./frames.js";
import { release } from "./pictures.js";
import { plan } from "./plan.js";
import { Asking, screenOf, showButtons } from "./prompts.js";
import { waitFor } from "./screens.js";
import { hasButtonsBelow, show, shownPx } from "./stage.js";

const DECODING_MS = 200;
const BEFORE_RATING_MS = 300; // So that the second half of a double click rates nothing.
const [prompt, rating] = plan.prompts;
const firstPicture = plan.frames.findIndex((frame) => frame.pictures.length);
const usualGapMs = Number(plan.frames[0]?.ms) || 0;

/** @typedef {import("./pictures.js").Loaded} Loaded */

/** @param {number} ms */
const tidy = (ms) => Math.max(0, Math.round(ms * 100) / 100);

/**
 * @param {Promise<Loaded>} loading
 * @param {() => void} onShown
 */
export async function runTrial(loading, onShown) {
  const atStart = totals();
  showButtons(hasButtonsBelow ? prompt : null);
  const { clock, loaded, achieved } = await leadIn(loading);
  const presentedAt = watchPresentation(loaded.images[firstPicture]?.[0] ?? new Image());

  // The picture is drawn in this frame. Unless the browser says otherwise, it reaches the screen at
  // the refresh that starts the next.
  const drawnAt = clock.now;
  showFrame(firstPicture, loaded);
  const nextFrameAt = await clock.next();
  const atOnset = totals();
  onShown();

  const { given, input, at } = await playUntilAnswer(clock, loaded, drawnAt, achieved);
  release(loaded.images.flat());
  const onset = presentedAt() ?? nextFrameAt;
  const isMiss = "timed_out" in given;
  const isTimed = loaded.durations[firstPicture] !== null;
  const atEnd = totals();
  const measured = {
    ...given,
    input,
    rt_ms: isMiss ? null : tidy(at - onset),
    onset_source: presentedAt() ? "presentation" : "frame",
    gap_ms: tidy(achieved[0] ?? 0),
    shown_ms: tidy(isTimed ? (achieved[firstPicture] ?? 0) : at - onset),
    durations_ms: plan.frames.map((_, index) => tidy(achieved[index] ?? 0)),
    frame_ms: tidy(clock.frameMs()),
    late_frames: clock.lateFrames(),
    hidden_ms: tidy(atEnd.hiddenMs - atOnset.hiddenMs),
    gap_hidden_ms: tidy(atOnset.hiddenMs - atStart.hiddenMs),
    focus_losses: atEnd.focusLosses - atStart.focusLosses,
    resizes: atEnd.resizes - atStart.resizes,
    full_screen: document.fullscreenElement ? 1 : 0,
    viewport_width: innerWidth,
    viewport_height: innerHeight,
    pixel_ratio: pixelRatio(),
    shown_px: Math.round(shownPx() * 10) / 10,
  };
  return rating && !isMiss ? { ...measured, ...(await rate(rating)) } : measured;
}

/** The grey after a run's last answer. */
export async function finalGap() {
  const clock = new FrameClock();
  await clock.until((await clock.start()) + usualGapMs);
}

/** @param {number} index @param {Loaded} loaded @param {string} [screen] If not the frame's own. */
function showFrame(index, loaded, screen) {
  const name = plan.frames[index]?.show ?? "gap";
  const images = loaded.images[index] ?? [];
  show(screen ?? name, images.length ? images : [element("div", { class: name })]);
}

/**
 * Plays the frames before the first picture, and returns within the frame that is to draw it. If
 * it was late or the page was hidden they start again, so no picture comes as a surprise.
 * @param {Promise<Loaded>} loading
 */
async function leadIn(loading) {
  /** @type {Loaded | undefined} */
  let loaded;
  const ready = loading.then((result) => {
    loaded = result;
  });
  ready.catch(() => {}); // It is awaited below.
  let greySince;
  for (;;) {
    show("gap");
    await untilVisible();
    const { hidings } = totals();
    const clock = new FrameClock();
    const start = await clock.start();
    greySince ??= start;
    await clock.until(start + Math.max(usualGapMs, DECODING_MS), () => Boolean(loaded));
    if (!loaded) {
      await waitFor(ready, "waiting_image");
      continue;
    }
    const achieved = [(await clock.until(start + (loaded.durations[0] ?? 0))) - greySince];
    for (let index = 1; index < firstPicture; index++) {
      const drawnAt = clock.now;
      showFrame(index, loaded);
      achieved.push((await clock.until(drawnAt + (loaded.durations[index] ?? 0))) - drawnAt);
    }
    if (totals().hidings === hidings && !isHidden()) return { clock, loaded, achieved };
  }
}

/**
 * @param {FrameClock} clock
 * @param {Loaded} loaded
 * @param {number} drawnAt When the first picture was, which is on the screen by now.
 * @param {number[]} achieved Gets the duration of each frame that is shown.
 */
async function playUntilAnswer(clock, loaded, drawnAt, achieved) {
  /** @type {Asking | undefined} */
  let asking;
  for (let index = firstPicture; index < plan.frames.length && !asking?.isOver; index++) {
    if (index > firstPicture) showFrame(index, loaded, asking && screenOf(prompt));
    if (index === prompt.from_frame) {
      asking = new Asking(prompt, index > firstPicture ? await clock.next() : clock.now);
    }
    const ms = loaded.durations[index] ?? null;
    const endedAt =
      ms === null && asking
        ? (await asking.response).at
        : await clock.until(drawnAt + (ms ?? 0), () => Boolean(asking?.isOver));
    achieved.push(endedAt - drawnAt);
    drawnAt = endedAt;
  }
  if (!asking?.isOver) {
    show(screenOf(prompt), [
      element("div", { class: prompt.kind === "click" ? "empty-frame" : "" }),
    ]);
    if (!hasButtonsBelow) showButtons(prompt);
  }
  return (asking ?? new Asking(prompt, clock.now)).response;
}

/** @param {import("./plan.js").Prompt} scale */
async function rate(scale) {
  await sleep(BEFORE_RATING_MS);
  showButtons(scale);
  return (await new Asking(scale, performance.now()).response).given;
}
