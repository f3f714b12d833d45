// Right answers, which come from the server once the subject's own are stored.

import { element, shape, sleep } from "../dom.js";
import { call } from "./api.js";
import { release } from "./pictures.js";
import { plan, text } from "./plan.js";
import { paragraphs, showCard, waitFor } from "./screens.js";
import { show } from "./stage.js";

const VERDICT_MS = 800;
const MARKED_VERDICT_MS = 1500;
const isClick = plan.prompts[0].kind === "click";

/**
 * @typedef {import("./pictures.js").Pictures} Pictures
 * @typedef {object} Solution A test block's have no picture.
 * @property {number} trial
 * @property {number} correct
 * @property {number | null} timed_out
 * @property {number | null} x
 * @property {number | null} y
 * @property {string | null} [answer]
 * @property {string} [picture]
 * @property {number[][]} [rings]
 * @property {number[][]} [lines]
 */

/** @param {"trial" | "run"} what @param {import("./plan.js").Run | undefined} run */
export function hasFeedbackAfter(what, run) {
  if (plan.feedback?.after !== what || !run) return false;
  return plan.feedback.in_test_too || run.phase === "training";
}

/** @param {number} trial @param {Pictures} pictures */
export async function showVerdict(trial, pictures) {
  const [solution] = await solutionsOf(trial, pictures);
  if (!solution) return;
  const image = isClick && (await pictures.picture(trial, solution.picture ?? ""));
  const words = element("p", { role: "status" }, verdict(solution));
  const marks = image ? [marked(solution, image)] : [];
  show("verdict", [element("div", { class: "verdict" }, ...marks, words)]);
  await sleep(image ? MARKED_VERDICT_MS : VERDICT_MS);
  show("gap");
  release(image ? [image] : []);
}

/** @param {number} run From 1. @param {Pictures} pictures @param {Node[]} coming What is next. */
export async function showRunFeedback(run, pictures, coming) {
  const solutions = await solutionsOf(run, pictures);
  const shown = solutions.filter(({ picture }) => picture);
  const images = await waitFor(
    Promise.all(shown.map(({ trial, picture }) => pictures.picture(trial, picture ?? ""))),
    "waiting_image",
  );
  const figures = shown.map((solution, at) =>
    element(
      "figure",
      {},
      marked(solution, images[at] ?? ""),
      element("figcaption", {}, verdict(solution)),
    ),
  );
  const found = solutions.filter(({ correct }) => correct).length;
  const content = [
    ...paragraphs(isClick && shown.length ? "feedback" : "score", {
      found,
      trials: solutions.length,
    }),
    ...(shown.length ? [element("div", { class: "pictures" }, ...figures)] : []),
  ];
  const title = plan.runs[run - 1]?.phase === "training" ? "feedback_title" : "score_title";
  await showCard({ screen: "feedback", title, content, beside: coming });
  release(images);
}

/** @param {number} number @param {Pictures} pictures @returns {Promise<Solution[]>} */
const solutionsOf = (number, { code }) =>
  waitFor(call(`feedback/${number}`, code), "waiting_server");

/** @param {Solution} solution */
function verdict({ correct, timed_out, answer }) {
  if (correct) return text(isClick ? "found" : "right");
  const said = text(timed_out ? "too_slow" : isClick ? "missed" : "wrong");
  return answer ? `${said}\n${text("right_answer", { answer: text(`choice_${answer}`) })}` : said;
}

/** @param {Solution} solution @param {Node | string} image */
function marked({ x, y, rings = [], lines = [] }, image) {
  const cross = x === null || y === null ? "" : `M${x - 9} ${y - 9}l18 18m0 -18l-18 18`;
  const marks = shape(
    "svg",
    { viewBox: `-0.5 -0.5 ${plan.imagePx} ${plan.imageHeightPx}`, "aria-hidden": "true" },
    ...rings.map(([cx = 0, cy = 0, r = 0]) => shape("circle", { class: "target", cx, cy, r })),
    ...(rings.length ? [] : lines).map(([x1, y1, x2, y2]) =>
      shape("path", { class: "target", d: `M${x1} ${y1}L${x2} ${y2}` }),
    ),
    shape("path", { class: "own-click", d: cross }),
  );
  return element("div", { class: "marked" }, image, marks);
}
