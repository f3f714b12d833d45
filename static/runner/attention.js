// Running totals of what may have disturbed a trial. A trial stores their change.

let hiddenMs = 0;
let focusLosses = 0;
let resizes = 0;
let hidings = 0;

export const isHidden = () => document.visibilityState === "hidden" || document.hidden;

/** @type {number | null} */
let hiddenSince = isHidden() ? performance.now() : null;

document.addEventListener("visibilitychange", () => {
  hiddenMs = totals().hiddenMs;
  hiddenSince = isHidden() ? performance.now() : null;
  if (isHidden()) hidings++;
});
addEventListener("blur", () => focusLosses++);
addEventListener("resize", () => resizes++);

export function totals() {
  const stillHiddenMs = hiddenSince === null ? 0 : performance.now() - hiddenSince;
  return { hiddenMs: hiddenMs + stillHiddenMs, focusLosses, resizes, hidings };
}

export async function untilVisible() {
  while (isHidden()) {
    await new Promise((resolve) => {
      document.addEventListener("visibilitychange", resolve, { once: true });
    });
  }
}
