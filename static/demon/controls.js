// The page's address holds its settings, so Back, a reload and a shared link all restore them.

import { all, say } from "./answers.js";

const controls = /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ (
  all(document, "#spinner [name], #question [name]")
);

/** @param {string} name */
export function control(name) {
  const found = controls.find((each) => each.name === name);
  if (!found) throw new Error(`The page has no control named ${name}.`);
  return found;
}

/** @param {HTMLFormElement} form */
export function settingsOf(form) {
  const own = controls.filter((each) => each.form === form);
  return new URLSearchParams(own.map(({ name, value }) => [name, value]));
}

/** @param {string} name @param {string | number} value Set as if by the user. */
export function setControl(name, value) {
  control(name).value = String(value);
  for (const type of ["input", "change"]) {
    control(name).dispatchEvent(new Event(type, { bubbles: true }));
  }
}

export function newSeed() {
  return Math.floor(Math.random() * 2 ** 32);
}

/** Repeats the controls' values in the text, and shows the sentences that apply to them. */
export function echoControls() {
  for (const place of all(document, "[data-echo]")) {
    place.textContent = say(Number(control(place.dataset.echo ?? "").value));
  }
  for (const part of all(document, "[data-when]")) {
    const [name = "", ...values] = (part.dataset.when ?? "").split(" ");
    part.hidden = !values.includes(control(name).value);
  }
}

export function keepControlsInAddress() {
  const asked = new URLSearchParams(location.search);
  for (const each of controls) {
    const start = each.value;
    each.value = asked.get(each.name) ?? start;
    if (!each.value) each.value = start; // A list has no such option.
    // Not on each step of a drag: browsers limit how often the address may change.
    each.addEventListener("change", () => {
      asked.set(each.name, each.value);
      history.replaceState(null, "", `?${asked}`);
    });
    each.addEventListener("input", echoControls);
  }
  echoControls();
}
