// Pointing at an observer's row or click, or moving the focus to the row, marks both.

import { byId } from "../dom.js";

const pointer = byId("pointer");
const parts = [...document.querySelectorAll("[data-observer]")];

/** @param {Event} event */
function markObserver({ target }) {
  const part = /** @type {Element} */ (target).closest("[data-observer]");
  const name = part?.getAttribute("data-observer");
  const own = parts.filter((each) => each.getAttribute("data-observer") === name);
  for (const marked of document.querySelectorAll(".pointed")) marked.classList.remove("pointed");
  for (const each of own) each.classList.add("pointed");
  const place = own.find((each) => each.matches(".click"))?.getAttribute("transform");
  pointer.toggleAttribute("data-hidden", !place);
  if (place) pointer.setAttribute("transform", place);
}

document.body.addEventListener("pointerover", markObserver);
document.body.addEventListener("focusin", markObserver);
