// The runner: one subject's way through a session.

import { call, Refusal } from "./api.js";
import { fits, setUpDisplay } from "./display.js";
import { enter, tabKey } from "./entry.js";
import { askQuestionnaire, introduceRun, takeLeave } from "./interludes.js";
import { onChangeElsewhere, recall, remember } from "./memory.js";
import { Pictures } from "./pictures.js";
import { countTrials, plan, totalTrials } from "./plan.js";
import { halt, paragraphs, waitFor } from "./screens.js";
import { closeStage, openStage } from "./stage.js";
import { finalGap, runTrial } from "./trial.js";

const firstTrials = plan.runs.map((_, index) => 1 + countTrials(plan.runs.slice(0, index)));

async function main() {
  const session = await enter();
  const { code, outbox } = session;
  onChangeElsewhere(tabKey(code), () => stop(new Refusal("elsewhere", "")));
  let { screenedOut } = session;
  if (!screenedOut && outbox.stored < totalTrials) {
    if (plan.questionnaire && !session.asked) await askQuestionnaire(code);
    screenedOut = !(await runTrials(session));
    if (screenedOut) await waitFor(call("screen-out", code, {}), "waiting_server");
  }
  await takeLeave(code, screenedOut);
}

/**
 * @param {import("./entry.js").Session} session
 * @returns {Promise<boolean>} True once every trial is stored; false if the screen will not do.
 */
async function runTrials({ code, outbox }) {
  /** @type {import("./display.js").Display | null} */
  let display = recall(`display ${code}`);
  /** @type {Record<number, number>} How often each trial has been shown. */
  const showings = recall(`showings ${code}`) ?? {};
  let resumed = outbox.nextTrial() > 1 || 1 in showings;
  let introduced = 0;
  let pictures = null;

  while (outbox.stored < totalTrials) {
    const trial = outbox.nextTrial();
    const run = firstTrials.indexOf(trial);
    const startsRun = run >= 0 && trial > introduced && !(trial in showings);
    const needsFeedback =
      startsRun && plan.runs[run - 1]?.phase === "training" && !plan.choices.length;

    if (trial > totalTrials || (needsFeedback && outbox.stored < trial - 1)) {
      await waitFor(outbox.send(), "waiting_save");
    } else if (!display || !pictures || !fits(display)) {
      closeStage();
      const chosen = await setUpDisplay(display, trial === 1);
      if (!chosen && trial === 1) return false;
      display = chosen;
      remember(`display ${code}`, display);
      if (display && display.image_px !== pictures?.sizePx)
        pictures = new Pictures(code, display.image_px);
    } else if (startsRun) {
      pictures.fetchAhead(trial);
      await introduceRun(run, code, pictures);
      introduced = trial;
    } else {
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
      outbox.send().catch(stop);
      resumed = false;
      if (outbox.nextTrial() > totalTrials || firstTrials.includes(outbox.nextTrial())) {
        await finalGap();
        closeStage();
      }
    }
  }
  closeStage();
  return true;
}

/** @param {unknown} error */
function stop(error) {
  if (error instanceof Refusal && error.code === "elsewhere") {
    halt({ screen: "elsewhere", title: "elsewhere_title", content: paragraphs("elsewhere") });
  } else {
    const cause = error instanceof Error ? error.message : String(error);
    halt({ screen: "error", title: "error_title", content: paragraphs("error", { cause }) });
  }
}

// A page brought back by the Back button would carry on from a stale place.
addEventListener("pageshow", (event) => event.persisted && location.reload());
main().catch(stop);
