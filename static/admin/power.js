// The study form's power panel. The server simulates for a few seconds each time that it is asked.

/** @param {string} selector */
const part = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

const study = /** @type {HTMLFormElement} */ (part("#study"));
const form = /** @type {HTMLFormElement} */ (part("#power form"));
const [notice, result] = [part("#power [role=status]"), part("#power [data-power-result]")];
const stopButton = part("#power [data-stop]");

/** @type {AbortController | undefined} */
let running;

/** @param {string} said */
function end(said) {
  running?.abort();
  running = undefined;
  notice.textContent = said;
  notice.ariaBusy = "false";
  stopButton.hidden = true;
}

async function simulate() {
  end("Simulating. The numbers are rough at first, and are renewed every few seconds.");
  running = new AbortController();
  const { signal } = running;
  const body = new FormData(study);
  for (const [name, value] of new FormData(form)) body.set(name, value);
  result.replaceChildren();
  notice.ariaBusy = "true";
  stopButton.hidden = false;
  try {
    do {
      const options = { method: "POST", body, signal };
      const reply = await fetch(form.dataset.power ?? "", { ...options, redirect: "error" });
      if (!reply.ok && reply.status !== 422) throw new Error(reply.statusText);
      result.innerHTML = await reply.text();
    } while (result.querySelector("progress"));
    end("");
  } catch {
    if (!signal.aborted) end("The server did not answer. Simulate again to go on from here.");
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  simulate();
});
stopButton.addEventListener("click", () => end("Stopped. Simulate again to go on from here."));
for (const field of document.querySelectorAll("[name^='design.'], [name^='power.']")) {
  field.addEventListener("input", () => {
    if (running || result.hasChildNodes()) end("The settings have changed. Simulate again.");
    result.replaceChildren();
  });
}
