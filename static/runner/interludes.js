// The screens before and between the runs of trials.

import { byId, element, shape } from "../dom.js";
import { call } from "./api.js";
import { release } from "./pictures.js";
import { countTrials, plan, text } from "./plan.js";
import { paragraphs, showCard, waitFor } from "./screens.js";
import { CHOICE_KEY_LABELS } from "./stage.js";

const blocks = plan.runs.filter((run) => run.phase === "test");

/** @param {string} code */
export async function askQuestionnaire(code) {
  const age = element("input", { type: "number", name: "age", min: 1, max: 120 });
  const gender = element("input", { name: "gender", maxlength: 100, autocomplete: "off" });
  const options = ["normal", "corrected", "impaired"].map((value) =>
    element("option", { value }, text(`vision_${value}`)),
  );
  const vision = element("select", { name: "vision" }, element("option"), ...options);
  const labels = [age, gender, vision].map((field) =>
    element("label", {}, text(field.name), field),
  );
  const content = [...paragraphs("questionnaire"), ...labels];
  await showCard({ screen: "questionnaire", title: "questionnaire_title", content });
  const answers = {
    age: age.valueAsNumber || null,
    gender: gender.value.trim() || null,
    vision: vision.value || null,
  };
  await waitFor(call("questionnaire", code, answers), "waiting_server");
}

/**
 * What comes before a run: the instructions, the last run's feedback, or a pause.
 * @param {number} index The run's.
 * @param {string} code
 * @param {import("./pictures.js").Pictures} pictures
 */
export async function introduceRun(index, code, pictures) {
  const [last, next] = [plan.runs[index - 1], plan.runs[index]];
  if (!last) return instruct();
  if (last.phase === "test") {
    const content = paragraphs("pause", { block: last.block, blocks: blocks.length });
    return showCard({ screen: "pause", title: "pause_title", content });
  }
  const coming = paragraphs(next?.phase === "test" ? "next_test" : "next_practice", {
    trials: next?.trials ?? 0,
  });
  if (plan.choices.length)
    return showCard({ screen: "pause", title: "ready_title", content: coming });

  /** @type {Feedback[]} */
  const trials = await waitFor(call(`feedback/${last.block}`, code), "waiting_server");
  const images = await waitFor(
    Promise.all(trials.map(({ trial }) => pictures.decoded(trial))),
    "waiting_image",
  );
  const found = trials.filter(({ outcome }) => outcome).length;
  const figures = trials.map((trial, at) => markedFigure(trial, images[at]?.[0] ?? ""));
  const content = [
    ...paragraphs("feedback", { found, trials: trials.length }),
    element("div", { class: "pictures" }, ...figures),
  ];
  await showCard({ screen: "feedback", title: "feedback_title", content, beside: coming });
  release(images.flat());
}

function instruct() {
  const illustrations = /** @type {HTMLTemplateElement} */ (byId("illustrations"));
  const content = [
    ...paragraphs("instructions"),
    illustrations.content.cloneNode(true),
    ...(plan.choices.length ? paragraphs("keys", CHOICE_KEY_LABELS) : []),
    ...paragraphs("plan", { trials: countTrials(blocks), blocks: blocks.length }),
  ];
  return showCard({ screen: "instructions", title: "instructions_title", content });
}

/** @typedef {{trial: number, outcome: number, x: number, y: number, rings: number[][]}} Feedback */

/** @param {Feedback} feedback @param {Node | string} image */
function markedFigure({ outcome, x, y, rings }, image) {
  const marks = shape(
    "svg",
    { viewBox: `-0.5 -0.5 ${plan.imagePx} ${plan.imagePx}`, "aria-hidden": "true" },
    ...rings.map(([cx = 0, cy = 0, r = 0]) => shape("circle", { class: "target", cx, cy, r })),
    shape("path", { class: "own-click", d: `M${x - 9} ${y - 9}l18 18m0 -18l-18 18` }),
  );
  const caption = element("figcaption", {}, text(outcome ? "found" : "missed"));
  return element("figure", {}, element("div", { class: "marked" }, image, marks), caption);
}
