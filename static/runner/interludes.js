// The screens before and between the runs of trials.

import { byId, element } from "../dom.js";
import { call } from "./api.js";
import { hasFeedbackAfter, showRunFeedback } from "./feedback.js";
import { countTrials, plan, text } from "./plan.js";
import { bounded, counts, progress, testTrials } from "./progress.js";
import { keyLabel } from "./prompts.js";
import { paragraphs, showCard, waitFor } from "./screens.js";

const blocks = plan.runs.filter((run) => run.phase === "test");
const attempts = plan.runs.filter((run) => run.attempt);
const needed = plan.answersNeeded;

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
 * @param {import("./pictures.js").Pictures} pictures
 */
export async function introduceRun(index, pictures) {
  const [last, next] = [plan.runs[index - 1], plan.runs[index]];
  if (!last) return instruct();
  const isPause = last.phase === "test";
  const test = plan.feedback?.in_test_too ? "next_test_with_feedback" : "next_test";
  const practice = last.attempt ? "practice_again" : "next_practice";
  const passed = countTrials(plan.runs.slice(0, index));
  const said = isPause
    ? paragraphs("pause", { block: last.block, blocks: blocks.length, ...counts(passed) })
    : paragraphs(next?.phase === "test" ? test : practice, { trials: next?.trials ?? 0, needed });
  const coming = [...said, ...progress(passed)];
  if (hasFeedbackAfter("run", last)) return showRunFeedback(index, pictures, coming);
  const title = isPause ? "pause_title" : "ready_title";
  return showCard({ screen: "pause", title, content: coming });
}

function instruct() {
  const illustrations = /** @type {HTMLTemplateElement} */ (byId("illustrations"));
  const [{ keys, deadline_ms }, rating] = plan.prompts;
  const [first = "", second = ""] = keys.map(keyLabel);
  const content = [
    ...paragraphs("instructions"),
    illustrations.content.cloneNode(true),
    ...(keys.length ? paragraphs(keys.length > 2 ? "keys_many" : "keys", { first, second }) : []),
    ...(deadline_ms ? paragraphs("deadline", { seconds: deadline_ms / 1000 }) : []),
    ...(rating ? paragraphs("rating_instructions", { levels: rating.options.length }) : []),
    ...(attempts[0]
      ? paragraphs("criterion", { needed, trials: attempts[0].trials, attempts: attempts.length })
      : []),
    ...paragraphs(bounded("plan"), { trials: testTrials, blocks: blocks.length }),
  ];
  return showCard({ screen: "instructions", title: "instructions_title", content });
}
