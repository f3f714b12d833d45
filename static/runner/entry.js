// Getting into a session: by consent, by coming back, or by a private code.

import { element, sleep } from "../dom.js";
import { call, Refusal } from "./api.js";
import { askForFullScreen } from "./display.js";
import { forget, recall, remember } from "./memory.js";
import { Outbox, sendLeftovers } from "./outbox.js";
import { plan, text, totalTrials } from "./plan.js";
import { never, paragraphs, showCard, waitFor } from "./screens.js";

/** Whose code this browser holds. Different IDs never share a session. */
const OWNER = `code ${JSON.stringify([plan.api, plan.study, plan.pilot, plan.identity])}`;
const tab = randomCode();

/** @typedef {{code: string, outbox: Outbox, screenedOut: boolean, asked: boolean}} Session */

/** @param {string} code */
export const tabKey = (code) => `tab ${code}`;

/** @param {string} code */
const tabOf = (code) => recall(tabKey(code));

/** @returns {Promise<Session>} */
export async function enter() {
  const known = await open(recall(OWNER));
  sendLeftovers(tabOf, known?.outbox ?? null);
  return (known && (await welcomeBack(known))) ?? (await consent());
}

/** Lets the next person start afresh. Unsent answers stay, and are still sent. */
export function leaveComputer() {
  forget(OWNER);
}

/** @param {Session} session @returns {Promise<Session | null>} Null for someone new. */
async function welcomeBack(session) {
  // With no ID in the link, only the person at the screen can say who they are.
  const anonymous = plan.identity === null;
  const answered = session.outbox.nextTrial() - 1;
  if (session.screenedOut || answered >= totalTrials) {
    const [visit] = /** @type {PerformanceNavigationTiming[]} */ (
      performance.getEntriesByType("navigation")
    );
    if (!(anonymous && visit?.type === "navigate" && recall(`left ${session.code}`)))
      return session;
  } else {
    session.outbox.send().catch(() => {}); // Any refusal comes again with the next answer.
    const action = await showCard({
      screen: "resume",
      title: "resume_title",
      content: paragraphs("resume", { answered, trials: totalTrials }),
      actions: { continue: "continue", ...(anonymous && { restart: "someone_else" }) },
    });
    if (action === "continue") {
      await askForFullScreen();
      return session;
    }
  }
  leaveComputer();
  return null;
}

/** @returns {Promise<Session>} */
async function consent() {
  if (plan.door === "preparing") {
    showCard({
      screen: "waiting",
      title: "waiting_title",
      content: paragraphs("preparing"),
      actions: {},
    });
    await sleep(3000);
    return reload();
  }
  if (plan.door === "closed") return closed();
  const action = await showCard({
    screen: "consent",
    title: "consent_title",
    content: paragraphs("consent"),
    actions: { continue: "agree", decline: "decline", code: "have_code" },
  });
  if (action === "code") return askForCode("");
  if (action === "decline") {
    await showCard({
      screen: "declined",
      title: "done_title",
      content: paragraphs("declined"),
      actions: {},
    });
  }
  if (await open(recall(OWNER))) return reload(); // They have consented in another tab meanwhile.
  await askForFullScreen();
  const code = randomCode();
  remember(OWNER, code); // First, in case the reply is lost.
  try {
    const body = { code, version: plan.version };
    await waitFor(call(`start/${plan.study}${location.search}`, code, body), "waiting_server");
  } catch (error) {
    forget(OWNER);
    const why = error instanceof Refusal && error.code;
    if (why === "taken") return askForCode("code_taken");
    if (why === "closed") return closed();
    if (why === "outdated") return reload();
    if (why !== "bad_link") throw error;
    await showCard({
      screen: "closed",
      title: "closed_title",
      content: paragraphs(why),
      actions: {},
    });
  }
  return (await open(code)) ?? reload();
}

async function closed() {
  const actions = { code: "have_code" };
  await showCard({
    screen: "closed",
    title: "closed_title",
    content: paragraphs("closed"),
    actions,
  });
  return askForCode("");
}

/** @param {string} problem A text's key, or empty. @returns {Promise<Session>} */
async function askForCode(problem) {
  const field = element("input", { required: "", autocomplete: "off", maxlength: 60 });
  const action = await showCard({
    screen: "code",
    title: "code_title",
    content: [
      ...(problem ? [element("p", { role: "alert" }, text(problem))] : []),
      ...paragraphs("code"),
      element("label", {}, text("code_label"), field),
    ],
    actions: { continue: "continue", back: "back" },
  });
  if (action === "back") return consent();
  await askForFullScreen();
  const session = await open(field.value.toUpperCase().replace(/[^A-Z0-9]/g, ""));
  if (!session) return askForCode("code_unknown");
  remember(OWNER, session.code);
  return session;
}

/** @param {string | null} code @returns {Promise<Session | null>} */
async function open(code) {
  if (!code) return null;
  try {
    const state = await waitFor(call("open", code, { tab, study: plan.study }), "waiting_server");
    remember(tabKey(code), tab);
    const outbox = new Outbox(code, tab, state.stored);
    return { code, outbox, screenedOut: state.screened_out, asked: state.asked };
  } catch (error) {
    if (error instanceof Refusal && error.code === "unknown") return null;
    throw error;
  }
}

function reload() {
  location.reload();
  return never;
}

/** Unlike randomUUID, getRandomValues exists on plain HTTP. */
function randomCode() {
  const bytes = crypto.getRandomValues(new Uint8Array(plan.codeLength));
  return Array.from(bytes, (byte) => plan.codeAlphabet[byte % plan.codeAlphabet.length]).join("");
}
