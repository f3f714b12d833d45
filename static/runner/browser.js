// What the runner needs of a browser, and where browsers differ.

import { element } from "../dom.js";

const hairline = element("div", { id: "hairline" });
document.body.append(hairline);

/** Checked before consent, so that nobody is stranded after it. */
export function canRun() {
  const links = /** @type {HTMLLinkElement[]} */ ([
    ...document.querySelectorAll("[rel=stylesheet]"),
  ]);
  try {
    const needed = [
      fetch,
      Array.prototype.at,
      AbortController,
      requestAnimationFrame,
      crypto.getRandomValues,
      URL.createObjectURL,
      Blob.prototype.arrayBuffer,
      Element.prototype.animate,
      Element.prototype.replaceChildren,
      HTMLImageElement.prototype.decode,
      PointerEvent,
      SubmitEvent,
    ];
    const isStyled = links.every((link) => link.sheet?.cssRules.length);
    return needed.every(Boolean) && isStyled && CSS.supports("inset: 0");
  } catch {
    return false;
  }
}

/**
 * Device pixels per CSS pixel. WebKit's `devicePixelRatio` leaves the page's zoom out, but its
 * thinnest border is one device pixel at any zoom.
 */
export function pixelRatio() {
  if (!navigator.vendor.startsWith("Apple")) return devicePixelRatio;
  return +(1 / Number.parseFloat(getComputedStyle(hairline).borderLeftWidth)).toFixed(4);
}

/** Some input methods stamp their events with 0. @param {Event} event */
export const timeOf = (event) => event.timeStamp || performance.now();
