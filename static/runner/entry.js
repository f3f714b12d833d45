// Getting into a session: by consent, by coming back, or by a private code.

import { element, sleep } from "../dom.js";
import { call, isRefusal, Refusal } from "./api.js";
import { askForFullScreen } from "./display.js";
import { farewell, turnAway } from "./leaving.js";
import { recall, remember } from "./memory.js";
import { Outbox, sendLeftovers } from "./outbox.js";
import { disown, handOverTo, noteVisit, ownerOfLink } from "./owners.js";
import { pagesPlan, plan, text, useWording } from "./plan.js";
import { counts, duration, progress } from "./progress.js";
import { sendLeftoverReplies } from "./replies.js";
import { paragraphs, reload, showCard, waitFor, warning } from "./screens.js";

const tab = randomCode();
const [visit] = /** @type {PerformanceNavigationTiming[]} */ (
  performance.getEntriesByType("navigation")
);
// A consent to an outdated page is refused, and reloads it. The history's entry outlives that.
const hasChanged = visit?.type === "reload" && history.state !== plan.version;
history.replaceState(plan.version, "");

/**
 * @typedef {object} Session
 * @property {string} code
 * @property {Outbox} outbox
 * @property {boolean} screenedOut
 * @property {boolean} asked Whether the questionnaire has been answered.
 * @property {import("./plan.js").When[]} questionsDue The experimenter's own, still unanswered.
 * @property {boolean} pilot
 * @property {boolean} [mayBeAnother] Whether someone else may be at the screen by now.
 */

/** @returns {Promise<Session>} */
export async function enter() {
  if (plan.door === "took_part") return atDoor(plan.door);
  const owner = ownerOfLink();
  const known = owner ? await open(owner.code) : null;
  sendLeftovers(known?.outbox ?? null);
  sendLeftoverReplies(known?.code);
  // With no ID in the link, only the person at the screen can say who they are.
  const anonymous = plan.identity === null && owner?.identity === null;
  return (known && (await welcomeBack(known, anonymous))) ?? (await atDoor(plan.door));
}

/**
 * @param {Session} session
 * @param {boolean} anonymous
 * @returns {Promise<Session | null>} Null for someone new.
 */
async function welcomeBack(session, anonymous) {
  noteVisit(session.code);
  const [answered, trials] = [session.outbox.nextTrial() - 1, session.outbox.planned];
  if (session.screenedOut || (answered >= trials && !session.questionsDue.includes("after"))) {
    const mayBeAnother = anonymous && visit?.type === "navigate" && recall(`left ${session.code}`);
    if (!(mayBeAnother && plan.mode === "lab")) return { ...session, mayBeAnother };
  } else {
    session.outbox.send().catch(() => {}); // Any refusal comes again with the next answer.
    const action = await showCard({
      screen: "resume",
      title: "resume_title",
      content: [...paragraphs("resume", counts(answered)), ...progress(answered)],
      actions: { continue: "continue", ...(anonymous && { restart: "someone_else" }) },
    });
    if (action === "continue") {
      await askForFullScreen();
      return session;
    }
  }
  disown(session.code);
  useWording(null);
  sendLeftoverReplies();
  return null;
}

/** @param {string} door What someone new finds. @returns {Promise<Session>} */
async function atDoor(door) {
  if (door === "open") return consent();
  if (door === "taken") return askForCode("code_taken");
  if (door === "outdated") return reload();
  if (door === "preparing") {
    const content = paragraphs("preparing");
    showCard({ screen: "waiting", title: "waiting_title", content, actions: {} });
    await sleep(3000);
    return reload();
  }
  await turnAway(door);
  return askForCode("");
}

/** @returns {Promise<Session>} */
async function consent() {
  const action = await showCard({
    screen: "consent",
    title: "consent_title",
    content: [
      ...warning(hasChanged ? "changed" : ""),
      ...warning(plan.lacksId ? "no_id" : ""),
      ...duration(),
      ...paragraphs("consent"),
    ],
    actions: { continue: "agree", decline: "decline", code: "have_code" },
  });
  if (action === "code") return askForCode("");
  if (action === "decline") return farewell("declined");
  // They may have consented in another tab meanwhile.
  if (await open(ownerOfLink()?.code)) return reload();
  await askForFullScreen();
  const code = randomCode();
  handOverTo(code); // First, in case the reply is lost.
  try {
    const body = { code, version: plan.version };
    await waitFor(call(`start/${plan.study}${location.search}`, code, body), "waiting_server");
  } catch (error) {
    disown(code);
    const doors = ["outdated", "preparing", "closed", "bad_link", "taken", "took_part"];
    if (error instanceof Refusal && doors.includes(error.code)) return atDoor(error.code);
    throw error;
  }
  return (await open(code)) ?? reload();
}

/** @param {string} problem A text's key, or empty. @returns {Promise<Session>} */
async function askForCode(problem) {
  const field = element("input", { required: "", autocomplete: "off", maxlength: 60 });
  const action = await showCard({
    screen: "code",
    title: "code_title",
    content: [
      ...warning(problem),
      ...paragraphs("code"),
      ...paragraphs("moving"),
      element("label", {}, text("code_label"), field),
    ],
    actions: { continue: "continue", ...(plan.door !== "taken" && { back: "back" }) },
  });
  if (action === "back") return atDoor(plan.door);
  const session = await open(field.value.toUpperCase().replace(/[^A-Z0-9]/g, ""), true);
  if (!session) return askForCode("code_unknown");
  handOverTo(session.code);
  sendLeftovers(session.outbox);
  return (await welcomeBack(session, false)) ?? session;
}

/**
 * @param {string | undefined} code
 * @param {boolean} [moved] Whether it was typed in.
 * @returns {Promise<Session | null>}
 */
async function open(code, moved = false) {
  if (!code) return null;
  try {
    const body = { tab, study: plan.study, moved, wording: pagesPlan.wording };
    const opening = call(`open${location.search}`, code, body);
    const { asked, pilot, wording, ...receipt } = await waitFor(opening, "waiting_server");
    useWording(wording);
    remember(`tab ${code}`, tab);
    const outbox = new Outbox(code, tab, receipt.stored).follow(receipt);
    const { screened_out: screenedOut, questions_due: questionsDue } = receipt;
    return { code, outbox, screenedOut, asked, questionsDue, pilot };
  } catch (error) {
    if (isRefusal(error, "withdrawn")) disown(code);
    if (isRefusal(error, "unknown", "withdrawn")) return null;
    throw error;
  }
}

/** Unlike randomUUID, getRandomValues exists on plain HTTP. */
function randomCode() {
  const bytes = crypto.getRandomValues(new Uint8Array(plan.codeLength));
  return Array.from(bytes, (byte) => plan.codeAlphabet[byte % plan.codeAlphabet.length]).join("");
}
