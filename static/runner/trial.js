// One trial: gap, fixation, image, mask, answer.

import { element } from "../dom.js";
import { isHidden, totals, untilVisible } from "./attention.js";
import { pixelRatio } from "./browser.js";
import { FrameClock, watchPresentation } from "./frames.js";
import { release } from "./pictures.js";
import { plan } from "./plan.js";
import { setScreen, waitFor } from "./screens.js";
import { choicePanel, show, shownPx, takeResponse } from "./stage.js";

const { gap_ms, fixation_ms, image_ms, mask_ms } = plan.timing;

/** @param {number} ms */
const tidy = (ms) => Math.max(0, Math.round(ms * 100) / 100);

/**
 * @param {Promise<HTMLImageElement[]>} decoding The image and any mask.
 * @param {() => void} onShown
 */
export async function runTrial(decoding, onShown) {
  const atStart = totals();
  const { clock, images, gapMs } = await leadIn(decoding);
  const [image = new Image(), mask] = images;
  const presentedAt = watchPresentation(image);

  // The image is drawn in this frame. Unless the browser says otherwise, it reaches the screen at
  // the refresh that starts the next.
  const drawnAt = clock.now;
  show("image", image);
  const nextFrameAt = await clock.next();
  const atOnset = totals();
  onShown();

  let shownMs = null;
  if (image_ms) {
    shownMs = (await clock.until(drawnAt + image_ms)) - drawnAt;
    if (mask) {
      show("mask", mask);
      await clock.until(clock.now + mask_ms);
    }
    show("mask", plan.choices.length ? choicePanel() : element("div", { class: "empty-frame" }));
  }
  const responding = takeResponse(clock.now);
  setScreen(plan.choices.length ? "choice" : "stimulus");
  const { given, input, at } = await responding;
  release(images);

  const onset = presentedAt() ?? nextFrameAt;
  const atEnd = totals();
  return {
    ...given,
    input,
    rt_ms: tidy(at - onset),
    onset_source: presentedAt() ? "presentation" : "frame",
    gap_ms: tidy(gapMs),
    shown_ms: tidy(shownMs ?? at - onset),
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
}

/** The grey after a run's last answer. */
export async function finalGap() {
  const clock = new FrameClock();
  await clock.until((await clock.start()) + gap_ms);
}

/**
 * Plays the gap and the fixation, and returns within the frame that is to draw the image. If the
 * image was late or the page was hidden they start again, so no image comes as a surprise.
 * @param {Promise<HTMLImageElement[]>} decoding
 */
async function leadIn(decoding) {
  /** @type {HTMLImageElement[] | undefined} */
  let images;
  const ready = decoding.then((decoded) => {
    images = decoded;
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
    const gapMs = (await clock.until(start + gap_ms)) - greySince;
    if (!images) {
      await waitFor(ready, "waiting_image");
      continue;
    }
    if (fixation_ms) {
      show("fixation", element("div", { class: "fixation" }));
      await clock.until(clock.now + fixation_ms);
    }
    if (totals().hidings === hidings && !isHidden()) return { clock, images, gapMs };
  }
}
