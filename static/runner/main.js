// The runner: one subject's way through a session.

import { byId } from "../dom.js";
import { call, isRefusal, Refusal } from "./api.js";
import { canRun } from "./browser.js";
import { setUpDisplay } from "./display.js";
import { enter } from "./entry.js";
import { hasFeedbackAfter, showRunFeedback, showVerdict } from "./feedback.js";
import { askQuestionnaire, introduceRun } from "./interludes.js";
import { takeLeave } from "./leaving.js";
import { onChangeElsewhere, recall, remember } from "./memory.js";
import { Pictures } from "./pictures.js";
import { countTrials, plan } from "./plan.js";
import { askQuestions } from "./questions.js";
import {
  halt,
  paragraphs,
  privateCode,
  setFootnote,
  showCard,
  waitFor,
  watchUnsent,
} from "./screens.js";
import { closeStage, fits, openStage } from "./stage.js";
import { finalGap, runTrial } from "./trial.js";

const firstTrials = plan.runs.map((_, index) => 1 + countTrials(plan.runs.slice(0, index)));

async function main() {
  const session = await enter();
  const { code, outbox } = session;
  byId("pilot").hidden = !session.pilot;
  onChangeElsewhere(`tab ${code}`, () => stop(new Refusal("elsewhere")));
  watchUnsent(() => outbox.nextTrial() > outbox.stored + 1);
  let { screenedOut } = session;
  if (!screenedOut && outbox.stored < outbox.planned) {
    // From the first screen on: whoever stops there needs it to withdraw.
    setFootnote(privateCode(code));
    if (plan.questionnaire && !session.asked) await askQuestionnaire(code);
    await askQuestions(session, "before");
    screenedOut = !(await runTrials(session));
    if (screenedOut) await waitFor(call("screen-out", code, {}), "waiting_server");
  }
  screenedOut ||= outbox.failedTraining;
  setFootnote(privateCode(code));
  if (!screenedOut) await askQuestions(session, "after");
  setFootnote();
  await takeLeave(session, screenedOut);
}

/**
 * @param {import("./entry.js").Session} session
 * @returns {Promise<boolean>} True once the session has ended; false if the screen will not do.
 */
async function runTrials({ code, outbox }) {
  /** @type {import("./display.js").Display | null} */
  let display = recall(`display ${code}`);
  /** @type {Record<number, number>} How often each trial has been shown. */
  const showings = recall(`showings ${code}`) ?? {};
  let resumed = outbox.nextTrial() > 1 || 1 in showings;
  let introduced = 0;
  /** @type {Pictures | null} */
  let pictures = null;
  // The receipt may assign more trials, whose pictures are then fetched at once.
  const save = () => outbox.send().then(() => void pictures?.fetchAhead());

  while (outbox.stored < outbox.planned && !outbox.failedTraining) {
    const trial = outbox.nextTrial();
    const run = firstTrials.indexOf(trial);
    const startsRun = run >= 0 && trial > introduced && !(trial in showings);
    const needsFeedback = startsRun && hasFeedbackAfter("run", plan.runs[run - 1]);
    // Only the server can score an attempt at the criterion, and so say what comes next.
    const needsServer = needsFeedback || plan.runs[run - 1]?.attempt;

    if (trial > outbox.assigned || (needsServer && outbox.stored < trial - 1)) {
      await waitFor(save(), "waiting_save");
    } else if (!display || !pictures || !fits(display.image_px)) {
      closeStage();
      setFootnote(privateCode(code));
      const chosen = await setUpDisplay(display);
      if (!chosen && trial === 1) return false;
      if (!chosen) await stopHere(outbox);
      display = chosen ?? display;
      remember(`display ${code}`, display);
      if (chosen && chosen.image_px !== pictures?.sizePx)
        pictures = new Pictures(outbox, chosen.image_px);
    } else if (startsRun) {
      pictures.fetchAhead(trial);
      if (trial > 1) setFootnote();
      await introduceRun(run, pictures);
      introduced = trial;
    } else {
      setFootnote();
      openStage(display.image_px);
      pictures.fetchAhead(trial);
      const measured = await runTrial(pictures.decoded(trial), () => {
        showings[trial] = (showings[trial] ?? 0) + 1;
        remember(`showings ${code}`, showings);
      });
      const answer = {
        trial,
        ...measured,
        ...display,
        showings: showings[trial],
        resumed: +resumed,
      };
      outbox.add(answer);
      save().catch(stop);
      resumed = false;
      const ownRun = plan.runs[firstTrials.filter((first) => first <= trial).length - 1];
      if (hasFeedbackAfter("trial", ownRun)) {
        await waitFor(outbox.send(), "waiting_save");
        if (outbox.stored >= trial) await showVerdict(trial, pictures);
      }
      if (outbox.nextTrial() > outbox.planned || firstTrials.includes(outbox.nextTrial())) {
        await finalGap();
        closeStage();
      }
    }
  }
  closeStage();
  const runsTaken = firstTrials.filter((first) => first <= outbox.stored).length;
  if (pictures && hasFeedbackAfter("run", plan.runs[runsTaken - 1]))
    await showRunFeedback(runsTaken, pictures, []);
  return true;
}

/**
 * For a subject whose screen stops being of use in mid-session. Returns if they try again.
 * @param {import("./outbox.js").Outbox} outbox
 */
async function stopHere(outbox) {
  await waitFor(outbox.send(), "waiting_save");
  const content = paragraphs("stopped");
  await showCard({ screen: "stopped", title: "stopped_title", content, actions: { back: "back" } });
}

/** @param {unknown} error */
function stop(error) {
  setFootnote();
  if (isRefusal(error, "elsewhere")) {
    halt({ screen: "elsewhere", title: "elsewhere_title", content: paragraphs("elsewhere") });
  } else if (isRefusal(error, "unknown", "withdrawn")) {
    halt({ screen: "gone", title: "gone_title", content: paragraphs("gone"), actions: {} });
  } else {
    // The cause is a word for the experimenter, and needs no translating.
    const cause = error instanceof Refusal ? error.code : "script";
    if (!(error instanceof Refusal)) console.error(error);
    halt({ screen: "error", title: "error_title", content: paragraphs("error", { cause }) });
  }
}

// A page brought back by the Back button would carry on from a stale place.
addEventListener("pageshow", (event) => event.persisted && location.reload());
if (canRun()) {
  byId("not-started").remove();
  main().catch(stop);
}
