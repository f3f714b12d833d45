// The withdrawal page offers this browser's own session, and clears it once it is deleted.

import { element } from "../dom.js";
import { dropAnswers } from "./outbox.js";
import { disown, latestOwner } from "./owners.js";
import { text } from "./plan.js";
import { dropReplies } from "./replies.js";

const deleted = document.querySelector("[data-deleted]")?.getAttribute("data-deleted");
const field = /** @type {HTMLInputElement | null} */ (document.querySelector("[name=code]"));
const owner = latestOwner();

if (deleted) {
  dropAnswers(deleted);
  dropReplies(deleted);
  disown(deleted);
} else if (field && owner) {
  const language = document.documentElement.lang;
  const when = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "short" });
  const time = owner.visit ? when.format(owner.visit.at) : "…";
  const attributes = { type: "button", class: "secondary outline", "data-action": "own" };
  const offer = element("button", attributes, text("withdraw_own", { time }));
  offer.addEventListener("click", () => {
    field.value = owner.code;
  });
  field.form?.prepend(element("p", {}, offer));
}
