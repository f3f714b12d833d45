// The study form's editor of questions. It keeps them as JSON in one field, which the server checks.

import { byId } from "../dom.js";
import "./admin.js"; // It restores a draft first.

const list = byId("questions");
const stored = /** @type {HTMLInputElement} */ (document.querySelector("[name=questions]"));
const template = /** @type {HTMLTemplateElement} */ (byId("question"));

/** @param {Element} card @param {string} name */
const part = (card, name) =>
  /** @type {HTMLInputElement} */ (card.querySelector(`[data-part="${name}"]`));

/** @param {Record<string, any>} question As the study file has it. */
function addCard({ options = [], ends = [], required = false, ...others }) {
  const card = /** @type {Element} */ (template.content.firstElementChild?.cloneNode(true));
  const values = { ...others, options: options.join("\n"), low: ends[0], high: ends[1] };
  for (const [name, value] of Object.entries(values)) part(card, name).value = value ?? "";
  part(card, "required").checked = required;
  list.append(card);
  return card;
}

/** For a question that is given none: its first words. @param {Element} card @param {number} at */
function nameFor(card, at) {
  const plain = part(card, "text").value.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const words = (plain.match(/[a-z][a-z0-9]*/g) ?? []).slice(0, 3);
  return `${words.join("_").slice(0, 36) || "question"}_${at + 1}`;
}

/** Only the parts that its kind has. @param {Element} card */
function read(card) {
  /** @param {string} name */
  const typed = (name) => (part(card, name).closest("label")?.hidden ? "" : part(card, name).value);
  const options = typed("options").split("\n");
  const ends = [typed("low"), typed("high")];
  return {
    name: typed("name").trim() || part(card, "name").placeholder,
    text: typed("text"),
    kind: typed("kind"),
    when: typed("when"),
    required: part(card, "required").checked,
    options: typed("options") ? options.filter((option) => option.trim()) : undefined,
    min: typed("min").trim() || undefined,
    max: typed("max").trim() || undefined,
    ends: ends.join("").trim() ? ends : undefined,
  };
}

function tidy() {
  for (const [at, card] of [...list.children].entries()) {
    const kind = part(card, "kind").value;
    card.querySelector("[data-number]")?.replaceChildren(`Question ${at + 1}`);
    card.querySelector('[data-do="up"]')?.toggleAttribute("disabled", at === 0);
    for (const label of card.querySelectorAll("[data-kinds]"))
      label.toggleAttribute("hidden", !label.getAttribute("data-kinds")?.includes(kind));
    part(card, "name").placeholder = nameFor(card, at);
    part(card, "min").placeholder = kind === "scale" ? "1" : "no limit";
    part(card, "max").placeholder = kind === "scale" ? "5" : "no limit";
  }
}

function write() {
  tidy();
  stored.value = JSON.stringify([...list.children].map(read));
  stored.dispatchEvent(new Event("input", { bubbles: true })); // For the draft.
}

/** @param {Event} event The second click of a double click would hit the next question's button. */
const isSecondClick = (event) => /** @type {MouseEvent} */ (event).detail > 1;

list.addEventListener("input", write);
list.addEventListener("click", (event) => {
  const button = /** @type {HTMLElement} */ (event.target);
  const card = button.closest("article");
  if (!card || !button.dataset.do || isSecondClick(event)) return;
  if (button.dataset.do === "up") card.previousElementSibling?.before(card);
  else card.remove();
  write();
});
byId("add-question").addEventListener("click", (event) => {
  if (isSecondClick(event)) return;
  part(addCard({}), "text").focus();
  write();
});
JSON.parse(stored.value).forEach(addCard);
tidy();
