// Pointing at an observer's row or click, or moving the focus to the row, marks both.

const pointer = document.getElementById("pointer");
const parts = [...document.querySelectorAll("[data-trial]")];

/** @param {Event} event */
function markObserver({ target }) {
  const part = /** @type {Element} */ (target).closest("[data-trial]");
  const name = part?.getAttribute("data-trial");
  const own = parts.filter((each) => each.getAttribute("data-trial") === name);
  for (const marked of document.querySelectorAll(".pointed")) marked.classList.remove("pointed");
  for (const each of own) each.classList.add("pointed");
  const place = own.find((each) => each.matches(".click"))?.getAttribute("transform");
  pointer?.toggleAttribute("data-hidden", !place);
  if (place) pointer?.setAttribute("transform", place);
}

document.body.addEventListener("pointerover", markObserver);
document.body.addEventListener("focusin", markObserver);
