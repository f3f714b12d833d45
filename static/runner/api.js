// Requests that keep trying until the server has really answered.

import { sleep } from "../dom.js";
import { plan } from "./plan.js";

const FIRST_TIMEOUT_MS = 20_000;
const LONGEST_PAUSE_MS = 3000;
const MOST_FAULTS = 3;
const PNG_END = "IEND\xae\x42\x60\x82";
/** The server's own words. Any other failure may be a proxy's, and is tried again. */
const REFUSALS = [
  ...["invalid", "unknown", "withdrawn", "unavailable", "elsewhere", "ended", "out_of_order"],
  ...["outdated", "preparing", "closed", "bad_link", "taken", "took_part"],
];

/** The server understood, and said no. */
export class Refusal extends Error {
  /** @param {string} code */
  constructor(code) {
    super(code);
    this.code = code;
  }
}

/** @param {unknown} error @param {...string} codes */
export const isRefusal = (error, ...codes) =>
  error instanceof Refusal && codes.includes(error.code);

/**
 * @param {string} path
 * @param {string} code The session's private code.
 * @param {object} [body] Makes it a POST. Every POST is safe to repeat.
 * @param {Record<string, string>} [headers]
 * @returns {Promise<any>} JSON, or a Blob for an image.
 */
export async function call(path, code, body, headers = {}) {
  let timeoutMs = FIRST_TIMEOUT_MS;
  let faults = 0;
  let withCookies = true;
  for (let attempt = 0; ; attempt++) {
    const abandoning = new AbortController();
    const timer = setTimeout(() => abandoning.abort(), timeoutMs);
    try {
      /** @type {Response} */
      const response = await fetch(`${plan.api}/${path}`, {
        method: body ? "POST" : "GET",
        headers: {
          Authorization: `Bearer ${code}`,
          "Content-Type": "application/json",
          ...headers,
        },
        body: body && JSON.stringify(body),
        credentials: withCookies ? "same-origin" : "omit",
        signal: abandoning.signal,
      });
      // A proxy refuses a site's cookies once they are too large. Another may need its own.
      withCookies = ![400, 431].includes(response.status);
      if (response.headers.get("Content-Type") === "image/png" && response.ok)
        return await wholePng(await response.blob());
      const said = await response.json(); // A portal's or a proxy's page does not parse.
      if (response.ok) return said;
      if (response.status < 500 && REFUSALS.includes(said.code)) throw new Refusal(said.code);
      if (said.code === "fault" && ++faults === MOST_FAULTS) throw new Refusal("fault");
    } catch (error) {
      if (error instanceof Refusal) throw error;
      if (abandoning.signal.aborted) timeoutMs *= 1.5; // Perhaps the line is just slow.
    } finally {
      clearTimeout(timer);
    }
    // The random share keeps a crowd from returning all at once.
    await sleep(Math.min(200 * 2 ** attempt, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2));
  }
}

/** Browsers show as much of a cut-off image as they have. @param {Blob} file */
async function wholePng(file) {
  const end = new Uint8Array(await file.slice(-PNG_END.length).arrayBuffer());
  if (String.fromCharCode(...end) !== PNG_END) throw new Error("The image is cut short.");
  return file;
}
