// Keeps Chromium's own record of when each stimulus was presented, and of each input event.

window.record = { presented: [], pointerdown: [], click: [] };
new MutationObserver(() => {
  for (const image of document.querySelectorAll("img[id$=stimulus]:not([elementtiming])")) {
    image.setAttribute("elementtiming", "stimulus");
  }
}).observe(document, { childList: true, subtree: true });
new PerformanceObserver((list) => {
  record.presented.push(...list.getEntries().map((entry) => entry.renderTime));
}).observe({ type: "element" });
for (const type of ["pointerdown", "click"]) {
  addEventListener(
    type,
    (event) => event.target.matches("img, .jspsych-btn") && record[type].push(event.timeStamp),
    true,
  );
}
