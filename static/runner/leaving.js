// Every way out, each with somewhere to go: the platform, or the next participant.

import { element } from "../dom.js";
import { call } from "./api.js";
import { comparison } from "./comparison.js";
import { remember } from "./memory.js";
import { disown, keepInThisTabOnly } from "./owners.js";
import { plan, text } from "./plan.js";
import { never, paragraphs, privateCode, showCard, waitFor, withCode } from "./screens.js";

const REDIRECT_AFTER_MS = 8000;
const COMPARISON_MS = 20_000;
const READING_MS_PER_LETTER = 60;
/** @type {Record<string, string>} */
const NEXT_SUBJECT = plan.mode === "lab" ? { restart: "next_subject" } : {};

/** @param {import("./entry.js").Session} session @param {boolean} screenedOut */
export async function takeLeave({ code, outbox, mayBeAnother }, screenedOut) {
  /** @type {{code: string, link: string, comparison?: import("./comparison.js").Comparison}} */
  const exit = await waitFor(call("exit", code), "waiting_server");
  remember(`left ${code}`, true);
  if (plan.mode === "lab") keepInThisTabOnly(code);
  else if (document.fullscreenElement) document.exitFullscreen();
  const why = outbox.failedTraining ? "failed_training" : "screened_out";
  const content = paragraphs(screenedOut ? why : "debriefing");
  if (exit.code) content.push(withCode("completion_code", exit.code));
  if (exit.comparison) content.push(comparison(exit.comparison));
  if (exit.link) {
    content.push(linkButton(exit.link));
    // Credit must not depend on one more click. But a debriefing of its own needs time to be read.
    const readingMs = READING_MS_PER_LETTER * text("debriefing").length;
    const lookingMs = exit.comparison ? COMPARISON_MS : 0;
    setTimeout(() => location.assign(exit.link), REDIRECT_AFTER_MS + readingMs + lookingMs);
  } else if (screenedOut) {
    content.push(...wayBack());
  }
  const isOver = outbox.failedTraining || (screenedOut && plan.mode === "prolific");
  if (!mayBeAnother)
    content.push(privateCode(code, isOver ? "private_code_ended" : "private_code"));
  await showCard({
    screen: screenedOut ? "screened-out" : "done",
    title: "done_title",
    content,
    // With no ID in the link, the next person at this computer needs a way in.
    actions: { ...(plan.identity === null && { restart: "someone_else" }), ...NEXT_SUBJECT },
  });
  disown(code);
  startAfresh();
}

/** For someone who leaves with no session. @param {string} screen It names the text too. */
export async function farewell(screen) {
  const content = [...paragraphs(screen), ...wayBack()];
  await showCard({ screen, title: "done_title", content, actions: NEXT_SUBJECT });
  return startAfresh();
}

/** Returns if they have a private code. @param {string} door Why nobody new can start. */
export async function turnAway(door) {
  const action = await showCard({
    screen: "closed",
    title: door === "took_part" ? "done_title" : "closed_title",
    content: [...paragraphs(door), ...wayBack()],
    actions: door === "took_part" ? NEXT_SUBJECT : { code: "have_code", ...NEXT_SUBJECT },
  });
  if (action === "restart") await startAfresh();
}

function wayBack() {
  return [
    ...(plan.mode === "prolific" ? paragraphs("return_submission") : []),
    ...(plan.wayBack ? [linkButton(plan.wayBack)] : []),
  ];
}

/** @param {string} href */
function linkButton(href) {
  const attributes = { href, role: "button", "data-action": "continue" };
  return element("p", {}, element("a", attributes, text("leave")));
}

function startAfresh() {
  location.replace(location.pathname + (plan.pilot ? location.search : ""));
  return never;
}
