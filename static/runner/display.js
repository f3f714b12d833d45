// How large the image is on this screen.

import { sleep } from "../dom.js";
import { pixelRatio } from "./browser.js";
import { calibrate, tangent } from "./calibration.js";
import { plan } from "./plan.js";
import { paragraphs, showCard } from "./screens.js";
import { fits } from "./stage.js";

const MOST_SIZE_ERROR = 0.04;

/** @typedef {{image_px: number, px_per_deg?: number, distance_cm?: number}} Display */

/** Call it straight after a click, which browsers require. A refusal changes nothing. */
export async function askForFullScreen() {
  if (!plan.display.full_screen || !document.fullscreenEnabled) return;
  await Promise.race([document.documentElement.requestFullscreen().catch(() => {}), sleep(1000)]);
}

/**
 * @param {Display | null} earlier As this browser last had it.
 * @returns {Promise<Display | null>} Null if they cannot take part.
 */
export async function setUpDisplay(earlier) {
  const calibrated = plan.display.calibration !== "none";
  let display = earlier ?? (calibrated ? await measure() : uncalibrated());
  while (display && !fits(display.image_px)) {
    const action = await showCard({
      screen: "too-small",
      title: "too_small_title",
      content: paragraphs(calibrated ? "too_small_calibrated" : "too_small"),
      actions: { continue: "continue", "screen-out": "cannot_take_part" },
    });
    if (action !== "continue") return null;
    await askForFullScreen();
    if (!fits(display.image_px)) display = calibrated ? await measure() : uncalibrated();
  }
  return display;
}

function uncalibrated() {
  return { image_px: nearestStep(plan.imagePx * pixelRatio()) };
}

/** @returns {Promise<Display | null>} */
async function measure() {
  for (let problem = ""; ; ) {
    const found = await calibrate(problem);
    if (!found) return null;
    /** @param {number} degrees */
    const pixels = (degrees) => 20 * found.distanceCm * tangent(degrees / 2) * found.devicePxPerMm;
    const wantedPx = pixels(plan.display.size_deg);
    const image_px = nearestStep(wantedPx);
    if (Math.abs(image_px / wantedPx - 1) <= MOST_SIZE_ERROR) {
      const [px_per_deg, distance_cm] = [pixels(1), found.distanceCm].map(
        (value) => +value.toFixed(2),
      );
      return { image_px, px_per_deg, distance_cm };
    }
    problem = wantedPx < image_px ? "too_close" : "too_far";
  }
}

/** @param {number} wantedPx */
function nearestStep(wantedPx) {
  return plan.sizeStepsPx.reduce((best, step) =>
    Math.abs(step - wantedPx) < Math.abs(best - wantedPx) ? step : best,
  );
}
