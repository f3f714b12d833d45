// The study form shows only the fields that apply, and opens a fold that needs a look.

/** @typedef {{name: string, values: string[], wanted: boolean}} Condition */

/** @param {Element} label As a browser would send it, or "" for a switch that is off. */
function textOf(label) {
  const input = /** @type {HTMLInputElement} */ (label.querySelector("input, select, textarea"));
  if (input.type === "checkbox") return input.checked ? "on" : "";
  return input.value.trim();
}

/** @param {HTMLFormElement} form @param {HTMLElement} label @returns {boolean} */
function applies(form, label) {
  /** @type {Condition[]} */
  const conditions = JSON.parse(label.dataset.conditions ?? "[]");
  return conditions.every(({ name, values, wanted }) => {
    /** @type {HTMLElement | null} */
    const other = form.querySelector(`[data-field="${name}"]`);
    if (!other) return !wanted;
    return applies(form, other) && values.includes(textOf(other)) === wanted;
  });
}

/** @param {HTMLFormElement} form */
function showWhatApplies(form) {
  const labels = /** @type {HTMLElement[]} */ ([...form.querySelectorAll("[data-conditions]")]);
  for (const label of labels) {
    const isIdle = !applies(form, label);
    // A value is saved whether it applies or not, so only a default may be out of sight.
    const isDefault = textOf(label) === label.dataset.default;
    label.hidden = isIdle && isDefault && !label.contains(document.activeElement);
    label.classList.toggle("idle", isIdle);
  }
  for (const fold of form.querySelectorAll(".fold:has([data-field])")) {
    fold.toggleAttribute("hidden", !fold.querySelector("[data-field]:not([hidden])"));
  }
}

/** @param {Element} field */
export function unfold(field) {
  field.closest("details")?.setAttribute("open", "");
}

/** @param {HTMLElement} element */
export function followFields(element) {
  const form = /** @type {HTMLFormElement} */ (element);
  form.addEventListener("input", () => showWhatApplies(form));
  form.addEventListener("invalid", ({ target }) => unfold(/** @type {Element} */ (target)), true);
  showWhatApplies(form);
}
