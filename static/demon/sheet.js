// Step 1: the sheet spinning, and its projection.

import { byId } from "../dom.js";
import { say, showPaths, showValues, updater } from "./answers.js";
import { control, echoControls, setControl } from "./controls.js";

/**
 * @typedef {Record<string, string>} Paths
 * @typedef {{world_deg: number, paths: Paths, frames: {image_deg: number, paths: Paths}[]}} Turn
 */

const SPIN_MS = 2500;
const WHOLE_TURNS = 2;

export function startSheet() {
  const section = byId("sheet");
  const form = /** @type {HTMLFormElement} */ (byId("spinner"));
  const slant = /** @type {HTMLInputElement} */ (control("slant"));
  const stepDeg = Number(slant.step);
  /** @type {Turn | undefined} */
  let turn;
  let animation = 0;

  function draw() {
    const frame = turn?.frames[slant.valueAsNumber / stepDeg];
    showPaths(section, { ...turn?.paths, ...frame?.paths });
    const angles = turn && frame && { world: say(turn.world_deg), image: say(frame.image_deg) };
    showValues(section, angles ?? {});
  }

  function spin() {
    const fromDeg = slant.valueAsNumber;
    const travelDeg = 360 * (WHOLE_TURNS + Math.random());
    const isStill = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const startedAt = performance.now();
    const move = () => {
      const done = isStill ? 1 : Math.min((performance.now() - startedAt) / SPIN_MS, 1);
      const slantDeg = (fromDeg + travelDeg * (1 - (1 - done) ** 2)) % 360;
      if (done === 1) return setControl("slant", slantDeg);
      slant.valueAsNumber = slantDeg;
      echoControls();
      draw();
      animation = requestAnimationFrame(move);
    };
    cancelAnimationFrame(animation);
    move();
  }

  const update = updater(
    section,
    () => `${form.action}?world_angle=${control("world_angle").value}`,
    (/** @type {Turn | undefined} */ answer) => {
      turn = answer;
      draw();
    },
  );
  control("world_angle").addEventListener("input", update);
  slant.addEventListener("input", () => {
    cancelAnimationFrame(animation);
    draw();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    spin();
  });
  update();
}
