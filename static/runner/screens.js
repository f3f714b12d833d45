// Screens of text. `<body data-screen>` always names what is showing.

import { byId, element } from "../dom.js";
import { filled, plan, text } from "./plan.js";

const PATIENCE_MS = 1000;
const card = byId("card");
const halting = new AbortController();

/** Aborted when this page has stopped running the session. */
export const halted = halting.signal;

/** @type {Promise<never>} */
export const never = new Promise(() => {});

/** @param {string} name */
export function setScreen(name) {
  if (!halted.aborted) document.body.dataset.screen = name;
}

/**
 * @param {string} key
 * @param {Record<string, string | number>} [values]
 * @returns {HTMLElement[]}
 */
export function paragraphs(key, values = {}) {
  if (plan.markup[key] !== undefined) return [formatted(key, values)];
  return text(key, values)
    .split(/\n\s*\n/)
    .map((paragraph) => element("p", {}, paragraph));
}

/** A text as one element. @param {string} key @param {Record<string, string | number>} [values] */
function formatted(key, values = {}) {
  const html = plan.markup[key];
  if (html === undefined) return element("p", {}, text(key, values));
  const block = element("div", { class: "markdown" });
  block.innerHTML = html;
  for (const words of wordsIn(block)) words.data = filled(words.data, values);
  return block;
}

/** @param {Node} node @returns {Text[]} */
const wordsIn = (node) => (node instanceof Text ? [node] : [...node.childNodes].flatMap(wordsIn));

/** @param {string} problem A text's key, or empty. */
export function warning(problem) {
  if (!problem) return [];
  const said = formatted(problem);
  said.setAttribute("role", "alert");
  return [said];
}

/**
 * A text with its {code}, which is added if a stored study's text has lost the placeholder.
 * @param {string} key
 * @param {string} code
 * @param {string} [id]
 */
export function withCode(key, code, id = "completion-code") {
  const said = formatted(key);
  const shown = element("code", { id, dir: "ltr" }, code);
  const place = wordsIn(said).find((words) => words.data.includes("{code}"));
  const [before = "", ...after] = place?.data.split("{code}") ?? [];
  if (place) place.replaceWith(before, shown, after.join("{code}"));
  else said.append(" ", shown);
  for (const words of wordsIn(said)) words.data = filled(words.data, { code });
  return said;
}

/** @param {string} code @param {string} [key] */
export function privateCode(code, key = "private_code") {
  const said = withCode(key, code.replace(/(.{4})(?=.)/g, "$1-"), "private-code");
  said.classList.add("aside");
  return said;
}

/** @type {Node[]} */
let footnote = [];

/** @param {...Node} nodes They end every card from now on. */
export function setFootnote(...nodes) {
  footnote = nodes;
}

let hasUnsent = () => false;

/** @param {() => boolean} ask Whether a wait should warn against moving to another computer. */
export function watchUnsent(ask) {
  hasUnsent = ask;
}

export function reload() {
  location.reload();
  return never;
}

/**
 * @typedef {object} Card
 * @property {string} screen
 * @property {string} title A text's key.
 * @property {Node[]} content
 * @property {Node[]} [beside] Goes with the buttons, and so is in sight whenever they are.
 * @property {Record<string, string>} [actions] Each button's action, and its text's key.
 */

/**
 * @param {Card} shown
 * @returns {Promise<string>} The action taken; with no buttons it never resolves.
 */
export function showCard(shown) {
  const { screen, title, content, beside = [], actions = { continue: "continue" } } = shown;
  if (halted.aborted) return never;
  const heading = element("h1", { tabindex: -1 }, text(title));
  const buttons = Object.entries(actions).map(([action, label]) =>
    element(
      "button",
      action === "continue"
        ? { "data-action": action }
        : { "data-action": action, class: "secondary outline", formnovalidate: "" },
      text(label),
    ),
  );
  const footer = element("footer", {}, ...beside, ...buttons);
  const form = element("form", {}, heading, ...content, ...footnote, footer);
  byId("content").replaceChildren(form);
  card.hidden = false;
  setScreen(screen);
  scrollTo(0, 0);
  // On the heading, a held Enter key cannot press the next screen's button.
  heading.focus({ preventScroll: true });
  for (const button of buttons) {
    // The second click of a double click belongs to the screen before.
    button.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
  }
  return new Promise((resolve) => {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      hideCard();
      resolve(event.submitter?.dataset.action ?? "continue");
    });
  });
}

function hideCard() {
  if (halted.aborted) return;
  card.hidden = true;
  byId("content").replaceChildren();
  setScreen("loading");
}

/**
 * Says what is being waited for, if it takes a while.
 * @template Result
 * @param {Promise<Result>} work
 * @param {string} key
 */
export async function waitFor(work, key) {
  let said = false;
  const timer = setTimeout(() => {
    said = true;
    const content = [...paragraphs(key), ...(hasUnsent() ? paragraphs("unsent") : [])];
    showCard({ screen: "waiting", title: "waiting_title", content, actions: {} });
  }, PATIENCE_MS);
  try {
    return await work;
  } finally {
    clearTimeout(timer);
    if (said) hideCard();
  }
}

/**
 * Stops everything else on the page. Continuing reloads it, which picks the session up again.
 * @param {Card} shown
 */
export function halt(shown) {
  showCard(shown).then(reload);
  byId("stage").hidden = true;
  halting.abort();
}
