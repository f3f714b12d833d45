// The experimenter's own questions. What is typed outlives a reload.

import { element } from "../dom.js";
import { recall, remember } from "./memory.js";
import { plan, text, written } from "./plan.js";
import { forgetReplies, holdReplies, sendReplies } from "./replies.js";
import { showCard, waitFor } from "./screens.js";

const MAX_TEXT_LENGTH = 2000;
const NUMBER = /^[-+]?(\d{1,15}|\d{0,15}[.,]\d+)$/;

/**
 * @typedef {import("./plan.js").Question} Question
 * @typedef {import("./plan.js").When} When
 * @typedef {Record<string, string>} Typed Each question's field, as a form would send it.
 */

/** @param {import("./entry.js").Session} session @param {When} when */
export async function askQuestions({ code, questionsDue }, when) {
  // With none due, what is held is a copy whose acknowledgement was lost.
  if (!questionsDue.includes(when)) return forgetReplies(code, when);
  // They may have been answered before a reload, and not yet have reached the server.
  if (await waitFor(sendReplies(code, when), "waiting_save")) return;
  const questions = plan.questions.filter((question) => question.when === when);
  /** @type {Typed} */
  const typed = Object.assign(Object.create(null), recall(`typed-${when} ${code}`));
  const fields = questions.map((question) =>
    fieldFor(question, typed[question.name] ?? "", (value) => {
      typed[question.name] = value;
      remember(`typed-${when} ${code}`, typed);
    }),
  );
  await showCard({ screen: "questions", title: `questions_${when}_title`, content: fields });
  const answers = questions.map((each) => [each.name, answerTo(each, typed[each.name] ?? "")]);
  holdReplies(code, when, Object.fromEntries(answers));
  await waitFor(sendReplies(code, when), "waiting_save");
}

/** @param {Question} question @param {string} first @param {(value: string) => void} note */
function fieldFor(question, first, note) {
  const id = `question-${question.name}`;
  const optional = question.required ? [] : [" ", element("small", {}, text("optional"))];
  const legend = element("legend", { id }, question.text, ...optional);
  const isPicked = question.kind === "choice" || question.kind === "scale";
  const controls = isPicked ? radios(question, first) : box(question, first, id);
  const field = element("fieldset", { class: "question" }, legend, ...controls);
  const checked = /** @type {HTMLInputElement} */ (field.querySelector("input, textarea"));
  // The browser's own messages would be in its language, and not the study's.
  checked.setCustomValidity(problemWith(question, first));
  field.addEventListener("input", ({ target }) => {
    const { value } = /** @type {HTMLInputElement} */ (target);
    checked.setCustomValidity(problemWith(question, value));
    note(value);
  });
  return field;
}

/** @param {Question} question @param {string} first */
function radios({ name, required, options, min, max, ends }, first) {
  /** @param {string | number} value @param {string} label */
  const radio = (value, label) => {
    const input = element("input", { type: "radio", name: `q_${name}`, value });
    input.checked = first !== "" && first === String(value);
    return element("label", {}, input, label);
  };
  // A radio button cannot be unset.
  const none = required ? [] : [element("div", { class: "aside" }, radio("", text("no_answer")))];
  if (options) return [...options.map((option, at) => radio(at, option)), ...none];
  const [least, most] = [min ?? 0, max ?? 0];
  const points = Array.from({ length: most - least + 1 }, (_, at) => least + at);
  return [
    element("div", { class: "scale" }, ...points.map((point) => radio(point, String(point)))),
    element("div", { class: "ends" }, ...(ends ?? []).map((end) => element("span", {}, end))),
    ...none,
  ];
}

/** @param {Question} question @param {string} first @param {string} labelId */
function box(question, first, labelId) {
  const shared = { name: `q_${question.name}`, "aria-labelledby": labelId, autocomplete: "off" };
  if (question.kind === "text")
    return [element("textarea", { ...shared, rows: 3, maxlength: MAX_TEXT_LENGTH }, first)];
  // Not type="number": in an English browser, that turns "1,5" into 15 without a word.
  const input = element("input", { ...shared, value: first, maxlength: 30, dir: "ltr" });
  if ((question.min ?? -1) >= 0) input.inputMode = "decimal"; // That keypad has no minus.
  return [input, element("small", {}, limitsOf(question))];
}

/** @param {Question} question */
function limitsOf({ min, max }) {
  const least = min === null ? "" : text("number_least", { min });
  return `${least} ${max === null ? "" : text("number_most", { max })}`.trim();
}

/** @param {Question} question @param {string} typed @returns {string} Empty if there is none. */
function problemWith(question, typed) {
  const answer = answerTo(question, typed);
  if (answer === null) return question.required ? text("answer_needed") : "";
  if (question.kind !== "number" || typeof answer !== "number") return "";
  if (Number.isNaN(answer)) return text("number_needed");
  const isWithin = answer >= (question.min ?? answer) && answer <= (question.max ?? answer);
  return isWithin ? "" : limitsOf(question);
}

/** @param {Question} question @param {string} typed A choice is its place among the options. */
function answerTo({ kind }, typed) {
  // Neither control characters nor half of a surrogate pair can be stored.
  const clean = typed.replace(/(?![\n\t])[\p{Cc}\p{Cs}]/gu, " ").trim();
  if (!clean) return null;
  return kind === "text" ? clean.slice(0, MAX_TEXT_LENGTH) : numberIn(clean);
}

/** With a decimal point or comma. NaN if that may as well be a separator for thousands. */
function numberIn(/** @type {string} */ typed) {
  const plain = typed.normalize("NFKC").replace("−", "-");
  const separator = /^[-+]?[1-9]\d{0,2}([.,])\d{3}$/.exec(plain)?.[1];
  const isDoubtful = separator && !written(0.5).includes(separator);
  return NUMBER.test(plain) && !isDoubtful ? Number(plain.replace(",", ".")) : NaN;
}
