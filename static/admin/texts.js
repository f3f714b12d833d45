// In the study form, a text that was left at its default follows the language and the design.

import { byId, oneAtATime, sleep } from "../dom.js";
import "./admin.js"; // It restores a draft first.
import { unfold } from "./fields.js";

const TYPING_PAUSE_MS = 500;
const FOLLOWED = /^(texts\.|design\.|language$|text_format$)/;
const form = /** @type {HTMLFormElement} */ (byId("study"));

/** @param {string} name */
const field = (name) => /** @type {HTMLTextAreaElement | null} */ (form.elements.namedItem(name));

/** @param {string} text */
const words = (text) => text.trim().replace(/\s+/g, " ");

let edits = 0;

const follow = oneAtATime(async () => {
  await sleep(TYPING_PAUSE_MS);
  const editsWhenSent = edits;
  const request = { method: "POST", body: new FormData(form) };
  const reply = await fetch(byId("texts").dataset.follow ?? "", request).catch(() => null);
  // If the form is not valid, saving says why. The defaults follow then too.
  if (!reply?.ok || reply.redirected) return;
  const { values, notice, markup } = await reply.json();
  if (edits !== editsWhenSent) return;
  for (const [name, value] of Object.entries(values)) {
    const box = field(name);
    // A box that was emptied, or given a new line, is about to get new words.
    if (box?.value && words(box.value) !== words(value)) box.value = value;
  }
  const shown = byId("language-notice");
  const wasOpen = shown.querySelector("details[open]");
  shown.innerHTML = notice;
  if (wasOpen) shown.querySelector("details")?.setAttribute("open", "");
  for (const preview of form.querySelectorAll("[data-markup]")) {
    const html = markup[preview.getAttribute("data-markup") ?? ""];
    preview.toggleAttribute("hidden", !html);
    if (preview.lastElementChild) preview.lastElementChild.innerHTML = html ?? "";
  }
});

form.addEventListener("input", ({ target }) => {
  if (!FOLLOWED.test(/** @type {HTMLInputElement} */ (target).name)) return;
  edits++;
  follow();
});
byId("language-notice").addEventListener("click", (event) => {
  const box = field(`texts.${/** @type {HTMLElement} */ (event.target).dataset.text}`);
  if (!box) return;
  event.preventDefault();
  unfold(box);
  box.focus();
});
follow();
