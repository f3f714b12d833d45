// Step 3: likelihood, prior, posterior and expected gain, and their values at the marker.

import { byId } from "../dom.js";
import { all, say, showValues, updater } from "./answers.js";
import { newSeed, setControl, settingsOf } from "./controls.js";
import { angleAt, plot } from "./plot.js";

/**
 * The fields of `Solution` in the Python package.
 * @typedef {Record<"world_deg" | "likelihood" | "prior" | "posterior" | "expected_gain", number[]>
 *   & Record<"step_deg" | "image_low_deg" | "image_high_deg" | "best_gain", number>
 *   & Record<(typeof RULES)[number], number>} Solution
 */

const RULES = /** @type {const} */ (["ml", "map", "mean", "best_guess", "matching_draw"]);
const SPINS = 1000;

/** @param {number} share */
function percent(share) {
  if (share > 0 && share < 1e-5) return "under 0.001%";
  return `${say(+(100 * share).toPrecision(3), 3)}%`;
}

/** @param {Solution} solved @returns {Record<string, import("./plot.js").Curve>} By element id. */
function curvesOf(solved) {
  const isDensity = solved.image_low_deg === solved.image_high_deg;
  const probability = {
    xLabel: "World angle",
    yLabel: `Chance per ${solved.step_deg}°`,
    sayTick: percent,
    fromZero: true,
  };
  return {
    likelihood: {
      ...probability,
      values: solved.likelihood,
      yLabel: isDensity ? "Density" : "Share of spins",
      sayTick: isDensity ? (tick) => say(tick, 4) : percent,
      chosenDeg: { "Maximum likelihood": solved.ml },
    },
    prior: { ...probability, values: solved.prior, chosenDeg: {} },
    posterior: {
      ...probability,
      values: solved.posterior,
      chosenDeg: { MAP: solved.map, Mean: solved.mean },
    },
    "expected-gain": {
      values: solved.expected_gain,
      xLabel: "Guess",
      yLabel: "Expected gain",
      sayTick: (tick) => say(tick, 4),
      fromZero: false,
      chosenDeg: { "Best guess": solved.best_guess },
    },
  };
}

/** @param {Solution} solved @param {number} cell */
function readValues(solved, cell) {
  const at = (/** @type {number[]} */ curve) => curve[cell] ?? 0;
  const [centreDeg, halfDeg] = [at(solved.world_deg), solved.step_deg / 2];
  const centre = `${say(centreDeg, 2)}°`;
  const range = `${say(centreDeg - halfDeg)} to ${say(centreDeg + halfDeg)}°`;
  const isBinned = solved.step_deg > 1;
  return {
    centre,
    angles: isBinned ? centre : range,
    cell: range,
    images: `${say(solved.image_low_deg)} to ${say(solved.image_high_deg)}°`,
    likelihood: percent(at(solved.likelihood)),
    hits: say(SPINS * at(solved.likelihood)),
    density: say(+at(solved.likelihood).toPrecision(3), 10),
    prior: percent(at(solved.prior)),
    posterior: percent(at(solved.posterior)),
    expected_gain: say(at(solved.expected_gain)),
    best_gain: say(solved.best_gain),
    ...Object.fromEntries(RULES.map((rule) => [rule, solved[rule].toFixed(1)])),
  };
}

export function startCurves() {
  const section = byId("curves");
  const form = /** @type {HTMLFormElement} */ (byId("question"));
  const marker = /** @type {HTMLInputElement} */ (byId("marker"));
  /** @type {Solution | undefined} */
  let solved;

  function draw() {
    if (!solved) {
      for (const svg of all(section, ".plot")) svg.replaceChildren();
      return showValues(section, {});
    }
    const cell = Math.floor(marker.valueAsNumber / solved.step_deg);
    for (const [id, curve] of Object.entries(curvesOf(solved))) plot(byId(id), curve, cell);
    showValues(section, readValues(solved, cell));
  }

  /** The marker stops at the centre of each cell. @param {number} stepDeg */
  function fitMarker(stepDeg) {
    const { value } = marker;
    Object.assign(marker, { step: stepDeg, min: stepDeg / 2, max: 180 - stepDeg / 2, value });
  }

  const update = updater(
    section,
    () => `${form.action}?${settingsOf(form)}`,
    (/** @type {Solution | undefined} */ answer) => {
      solved = answer;
      if (solved) fitMarker(solved.step_deg);
      draw();
    },
  );
  form.addEventListener("input", ({ target }) => (target === marker ? draw() : update()));
  form.addEventListener("submit", (event) => event.preventDefault());
  byId("reseed").addEventListener("click", () => setControl("seed", newSeed()));
  for (const svg of all(section, ".plot")) {
    for (const type of /** @type {const} */ (["pointerdown", "pointermove"])) {
      svg.addEventListener(type, ({ clientX }) => {
        marker.valueAsNumber = angleAt(svg, clientX);
        draw();
      });
    }
  }
  addEventListener("resize", draw);
  update();
}
