// No form loses what was typed, and none is sent twice by a double click.
// A `data-draft` form is kept in this tab until the server has said that it is saved.

import { element } from "../dom.js";
import { unfold } from "./fields.js";

const SENT = "visavis sent";
const DOUBLE_CLICK_MS = 3000;

/** @param {HTMLFormElement} form */
const keyOf = (form) => `visavis draft ${form.action}`;

/** @param {HTMLFormElement} form */
function fieldsOf(form) {
  const fields = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("[name]")]);
  return fields.filter((field) => field.name !== "csrf_token");
}

/** @param {HTMLFormElement} form @returns {Record<string, string | boolean>} */
function valuesOf(form) {
  return Object.fromEntries(
    fieldsOf(form).map((each) => [each.name, each.type === "checkbox" ? each.checked : each.value]),
  );
}

/** @param {HTMLFormElement} form */
function keepDraft(form) {
  const save = () => sessionStorage.setItem(keyOf(form), JSON.stringify(valuesOf(form)));
  if (form.dataset.draft === "POST") {
    // The server has sent the typing back. Back and reload then need not send it again.
    save();
    history.replaceState(null, "", form.action);
  } else {
    restore(form);
  }
  form.addEventListener("input", save);
}

/** @param {HTMLFormElement} form */
function restore(form) {
  const draft = JSON.parse(sessionStorage.getItem(keyOf(form)) ?? "null");
  const stored = valuesOf(form);
  if (!draft || JSON.stringify(draft) === JSON.stringify(stored)) return;
  for (const field of fieldsOf(form).filter(({ name }) => name in draft)) {
    if (field.type === "checkbox") field.checked = Boolean(draft[field.name]);
    else field.value = draft[field.name];
    if (draft[field.name] !== stored[field.name]) unfold(field);
  }
  const discard = element("a", { href: "" }, "Discard it");
  discard.addEventListener("click", () => sessionStorage.removeItem(keyOf(form)));
  const said = "This form has what you typed earlier, which is not saved yet. ";
  form.prepend(element("p", { class: "notice", role: "status" }, said, discard));
}

/** @param {HTMLFormElement} form */
function sendOnce(form) {
  let sentAt = -Infinity;
  form.addEventListener("submit", (event) => {
    if (performance.now() - sentAt < DOUBLE_CLICK_MS) return event.preventDefault();
    sentAt = performance.now();
    sessionStorage.setItem(SENT, keyOf(form));
  });
}

export function guardForms() {
  if (document.querySelector(".notice.success"))
    sessionStorage.removeItem(sessionStorage.getItem(SENT) ?? "");
  sessionStorage.removeItem(SENT);
  for (const form of document.forms) {
    if ("draft" in form.dataset) keepDraft(form);
    if (form.method === "post") sendOnce(form);
  }
}
