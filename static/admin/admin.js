// Small conveniences of the experimenter's pages, each asked for by a data attribute.

import { oneAtATime, sleep } from "../dom.js";
import { followFields } from "./fields.js";
import { guardForms } from "./forms.js";

const REFRESH_MS = 3000;
const TYPING_PAUSE_MS = 400;

/** @param {string} selector */
const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);

/** @param {string} url @param {RequestInit} [options] Rejects if it leads to the login page. */
async function fetchText(url, options) {
  return (await fetch(url, { redirect: "error", ...options })).text();
}

/** Replaces each `data-live` element with its counterpart in a fresh copy of the page. */
async function keepLive() {
  while (all("[data-live]").length) {
    await sleep(REFRESH_MS);
    if (document.hidden) continue;
    const page = await fetchText(`${location.pathname}${location.search}`).catch(() => "");
    const fresh = new DOMParser().parseFromString(page, "text/html");
    for (const part of all("[data-live]")) {
      const update = fresh.getElementById(part.id);
      const inUse =
        part.contains(document.activeElement) && document.activeElement?.matches(":focus-visible");
      if (update && !inUse && update.innerHTML !== part.innerHTML) part.replaceWith(update);
    }
  }
}

/** @param {HTMLElement} bar Reloads the page when the work at `data-progress` is done. */
async function followProgress(bar) {
  for (;;) {
    await sleep(1000);
    const reply = await fetch(bar.dataset.progress ?? "").catch(() => null);
    if (!reply || reply.status >= 500) continue; // The server is restarting.
    // The page itself then says what is wrong, or asks for a login.
    const { left, of } = await reply.json().catch(() => ({}));
    if (!left) return location.reload();
    bar.setAttribute("value", String(1 - left / of));
  }
}

/** Fills any `data-contents` with a link to each section that the page has so far. */
function listContents() {
  const links = all("main section[id] > h2").map((heading) => {
    const [href, textContent] = [`#${heading.parentElement?.id}`, heading.textContent];
    return Object.assign(document.createElement("a"), { href, textContent });
  });
  if (links.length > 2) document.querySelector("[data-contents]")?.replaceChildren(...links);
}

/**
 * @param {HTMLElement} notice Gives its place to the slow part of a page at `data-later`.
 * @returns {Promise<void>}
 */
async function loadLater(notice) {
  const reply = await fetch(notice.dataset.later ?? "", { redirect: "error" }).catch(() => null);
  if (reply?.status === 202) return loadLater(notice); // The server has waited, and is still busy.
  const content = await reply?.text().catch(() => null);
  if (reply?.ok && typeof content === "string") notice.outerHTML = content;
  else notice.textContent = "This part could not be loaded. Reload the page to try again.";
  listContents();
}

/** @param {HTMLElement} link Shows a bar from a click until the server's cookie says "ready". */
function showPreparing(link) {
  const bar = link.closest("article")?.querySelector("progress");
  const cookie = `ready-${link.dataset.download}=`;
  link.addEventListener("click", async () => {
    // biome-ignore lint/suspicious/noDocumentCookie: The Cookie Store API needs HTTPS.
    document.cookie = `${cookie}; max-age=0; path=${location.pathname}`;
    bar?.removeAttribute("hidden");
    while (!document.cookie.includes(cookie)) await sleep(250);
    bar?.setAttribute("hidden", "");
  });
}

/** @param {HTMLElement} pane Shows what the design in the form would give, as it is typed. */
function keepPreview(pane) {
  const form = /** @type {HTMLFormElement} */ (document.getElementById("study"));
  const update = oneAtATime(async () => {
    pane.ariaBusy = "true";
    await sleep(TYPING_PAUSE_MS);
    const options = { method: "POST", body: new FormData(form) };
    const failed = "<p>The preview could not be loaded. Is the server running?</p>";
    pane.innerHTML = await fetchText(pane.dataset.preview ?? "", options).catch(() => failed);
    pane.ariaBusy = "false";
  });
  const shown = "[name^='design.'], [name='texts.question'], [name^='texts.choice_']";
  for (const field of all(shown)) field.addEventListener("input", update);
  update();
}

/** @param {HTMLElement} element A proxy would refuse a larger file with no word of advice. */
function guardUpload(element) {
  const field = /** @type {HTMLInputElement} */ (element);
  field.addEventListener("change", () => {
    const isTooLarge = (field.files?.[0]?.size ?? 0) > Number(field.dataset.mostBytes);
    field.setCustomValidity(isTooLarge ? (field.dataset.tooLarge ?? "") : "");
    field.reportValidity();
  });
  const button = field.form?.querySelector("button");
  field.form?.addEventListener("submit", () => button?.setAttribute("aria-busy", "true"));
  addEventListener("pageshow", () => button?.removeAttribute("aria-busy"));
}

/** @param {HTMLElement} status Says how far the server is with its form's file. */
function followImport(status) {
  const [words, bar] = status.children;
  addEventListener("pageshow", () => status.toggleAttribute("hidden", true));
  status.closest("form")?.addEventListener("submit", async () => {
    status.hidden = false;
    while (!status.hidden) {
      await sleep(500);
      const reply = await fetch(status.dataset.import ?? "").catch(() => null);
      const { label, done, total } = (await reply?.json().catch(() => null)) ?? {};
      if (!label) continue;
      words?.replaceChildren(`${label}: ${done} of ${total} files`);
      bar?.setAttribute("value", String(done / total));
    }
  });
}

/** @param {HTMLElement} element A form whose controls say what the page shows. */
function submitOnChange(element) {
  const form = /** @type {HTMLFormElement} */ (element);
  form.addEventListener("change", () => form.requestSubmit());
  // After Back, a browser would show the choice that led away, above the results of another.
  form.autocomplete = "off";
  addEventListener("pageshow", (event) => event.persisted && form.reset());
}

guardForms();
listContents();
all("#study").forEach(followFields);
all("[data-most-bytes]").forEach(guardUpload);
all("form[data-submit-on-change]").forEach(submitOnChange);
for (const part of all("[data-waits-for-button]")) {
  part.addEventListener("change", (event) => event.stopPropagation());
}
for (const box of all("input[data-layer]")) {
  box.addEventListener("change", () => {
    const hidden = !(/** @type {HTMLInputElement} */ (box).checked);
    document.getElementById(box.dataset.layer ?? "")?.toggleAttribute("data-hidden", hidden);
  });
}
for (const details of all("details[data-load]")) {
  const load = async () =>
    details.insertAdjacentHTML("beforeend", await fetchText(details.dataset.load ?? ""));
  details.addEventListener("toggle", load, { once: true });
}
for (const field of all("[data-select-all]")) {
  field.addEventListener("focus", () => /** @type {HTMLInputElement} */ (field).select());
}
document.addEventListener("click", ({ target }) => {
  const offer = /** @type {Element} */ (target).closest("[data-read-all]")?.parentElement;
  offer?.previousElementSibling?.classList.remove("cut-short");
  offer?.replaceWith(" ");
});
all("[data-download]").forEach(showPreparing);
all("[data-import]").forEach(followImport);
all("[data-later]").forEach(loadLater);
all("[data-progress]").forEach(followProgress);
all("[data-preview]").forEach(keepPreview);
keepLive();
