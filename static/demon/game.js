// Step 2: the student guesses, is paid, and draws again.

import { byId } from "../dom.js";
import { say, showPaths, showValues, updater } from "./answers.js";
import { newSeed, setControl, settingsOf } from "./controls.js";

/**
 * @typedef {Record<string, number>} ByPlayer
 * @typedef {{world_deg: number, slant_deg: number, guesses_deg: ByPlayer, gains: ByPlayer}} Paid
 * @typedef {{seed: number, image_deg: number, paths: Record<string, string>, paid?: Paid}} Round
 */

const NOT_TERMS = ["image_angle", "seed"];

/** @param {string} id */
const button = (id) => /** @type {HTMLButtonElement} */ (byId(id));

/** @param {Paid} paid */
function describeRound({ world_deg, slant_deg, guesses_deg, gains }) {
  const errorDeg = Math.abs((guesses_deg.player ?? 0) - world_deg);
  const gain = gains.player ?? 0;
  /** @type {Record<string, string>} */
  const values = {
    world: `${say(world_deg)}°`,
    verdict:
      `He drew ${say(world_deg)}°, and the sheet stopped ${say(slant_deg)}° from facing you. ` +
      `Your guess, dashed, was ${say(errorDeg)}° out: ` +
      `you ${gain < 0 ? "lose" : "earn"} ${say(Math.abs(gain), 2)}.`,
  };
  for (const [player, guessDeg] of Object.entries(guesses_deg)) {
    values[`${player}-guess`] = `${say(guessDeg)}°`;
    values[`${player}-gain`] = say(gains[player] ?? 0, 2);
  }
  return values;
}

/** @param {ByPlayer[]} rounds The gains in each. */
function describeTotals(rounds) {
  /** @type {Record<string, string>} */
  const values = { rounds: String(rounds.length) };
  for (const player of Object.keys(rounds[0] ?? {})) {
    const total = rounds.reduce((sum, gains) => sum + (gains[player] ?? 0), 0);
    values[`${player}-total`] = say(total, 2);
  }
  return values;
}

export function startGame() {
  const section = byId("game");
  const form = /** @type {HTMLFormElement} */ (byId("guessing"));
  const question = /** @type {HTMLFormElement} */ (byId("question"));
  const field = /** @type {HTMLInputElement} */ (byId("guess"));
  /** @type {Map<number, ByPlayer>} By seed, so that a round asked for twice is paid once. */
  const gainsByRound = new Map();
  /** @type {Round | undefined} */
  let round;
  let seed = 0;
  let guess = "";

  function address() {
    const query = settingsOf(question);
    query.delete("image_angle");
    query.set("seed", String(seed));
    if (guess) query.set("guess", guess);
    return `${form.action}?${query}`;
  }

  /** @param {Round | undefined} answer */
  function show(answer) {
    round = answer?.seed === seed ? answer : undefined;
    const paid = round?.paid;
    if (paid) gainsByRound.set(seed, paid.gains);
    showPaths(section, round?.paths ?? {});
    showValues(section, {
      image: round ? say(round.image_deg) : "?",
      world: "?",
      ...(paid && describeRound(paid)),
      ...describeTotals([...gainsByRound.values()]),
    });
    field.readOnly = Boolean(guess);
    button("make-guess").disabled = !round || Boolean(guess);
    button("draw-again").disabled = !paid;
    button("study-image").disabled = !round;
  }

  const update = updater(section, address, show);

  function drawAgain() {
    seed = newSeed();
    guess = field.value = "";
    show(undefined);
    update();
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    guess = field.value;
    field.focus(); // Its button is about to be disabled.
    show(round);
    update();
  });
  button("draw-again").addEventListener("click", () => {
    field.focus();
    drawAgain();
  });
  button("study-image").addEventListener("click", () => {
    if (round) setControl("image_angle", round.image_deg);
    byId("curves").scrollIntoView();
    byId("marker").focus({ preventScroll: true });
  });
  question.addEventListener("input", ({ target }) => {
    const { name } = /** @type {HTMLInputElement} */ (target);
    if (!name || NOT_TERMS.includes(name)) return;
    gainsByRound.clear();
    drawAgain();
  });
  drawAgain();
}
