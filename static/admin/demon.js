// Draws the server's solution of the Demon's puzzle as the controls move.

import { byId, oneAtATime, shape } from "../dom.js";

const BOX = { left: 52, right: 370, top: 34, bottom: 170 };
const form = /** @type {HTMLFormElement} */ (byId("question"));

/**
 * @param {string} id
 * @param {number[]} values One for each cell of world angles.
 * @param {Record<string, number>} answers Marked by name.
 */
function plot(id, values, answers) {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  /** @param {number} degrees */
  const x = (degrees) => BOX.left + (degrees / 180) * (BOX.right - BOX.left);
  /** @param {number} value */
  const y = (value) => BOX.bottom - ((value - low) / (high - low || 1)) * (BOX.bottom - BOX.top);
  const steps = values.map(
    (value, cell) => `V${y(value)}H${x((180 * (cell + 1)) / values.length)}`,
  );
  const marks = Object.entries(answers).flatMap(([name, degrees], row) => [
    shape("path", { class: "answer", d: `M${x(degrees)} ${BOX.bottom}V${4 + 14 * row}` }),
    shape(
      "text",
      {
        x: x(degrees) + (degrees > 90 ? -4 : 4),
        y: 12 + 14 * row,
        "text-anchor": degrees > 90 ? "end" : "start",
      },
      name,
    ),
  ]);
  byId(id).replaceChildren(
    shape("path", { class: "area", d: `M${BOX.left} ${y(0)}${steps.join("")}V${y(0)}` }),
    shape("path", { class: "axis", d: `M${BOX.left} ${BOX.top}V${BOX.bottom}H${BOX.right}` }),
    ...[0, 45, 90, 135, 180].map((degrees) =>
      shape("text", { x: x(degrees), y: BOX.bottom + 14, "text-anchor": "middle" }, `${degrees}`),
    ),
    ...[low, high].map((value) =>
      shape(
        "text",
        { x: BOX.left - 5, y: y(value) + 4, "text-anchor": "end" },
        `${+value.toPrecision(2)}`,
      ),
    ),
    shape("text", { x: x(90), y: BOX.bottom + 29, "text-anchor": "middle" }, "World angle (deg)"),
    ...marks,
  );
}

async function solve() {
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) {
    query.set(name, String(value));
    document.getElementById(`${name}-value`)?.replaceChildren(String(value));
  }
  byId("wager").hidden = query.get("gain") !== "within";
  const solved = await (await fetch(`${form.action}?${query}`)).json();
  byId("problem").textContent = solved.error ?? "";
  byId("problem").hidden = !solved.error;
  if (solved.error) return;
  plot("likelihood", solved.likelihood, { ML: solved.ml });
  plot("prior", solved.prior, {});
  plot("posterior", solved.posterior, { MAP: solved.map, Mean: solved.mean });
  plot("expected-gain", solved.expected_gain, { "Best guess": solved.best_guess });
  for (const name of ["ml", "map", "mean", "best_guess", "best_gain", "matching_draw"]) {
    byId(name).textContent = solved[name].toFixed(1);
  }
}

const update = oneAtATime(solve);
form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
update();
