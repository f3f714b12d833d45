// Requests that keep trying until the server has really answered.

import { sleep } from "../dom.js";
import { plan } from "./plan.js";

const FIRST_TIMEOUT_MS = 20_000;
const LONGEST_PAUSE_MS = 3000;
const INVALID = [400, 413, 422];

/** The server understood, and said no. */
export class Refusal extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/**
 * @param {string} path
 * @param {string} code The session's private code.
 * @param {object} [body] Makes it a POST. Every POST is safe to repeat.
 * @param {Record<string, string>} [headers]
 * @returns {Promise<any>} JSON, or a Blob for an image.
 */
export async function call(path, code, body, headers = {}) {
  let timeoutMs = FIRST_TIMEOUT_MS;
  for (let attempt = 0; ; attempt++) {
    try {
      const response = await fetch(`${plan.api}/${path}`, {
        method: body ? "POST" : "GET",
        headers: {
          Authorization: `Bearer ${code}`,
          "Content-Type": "application/json",
          ...headers,
        },
        body: body && JSON.stringify(body),
        signal: AbortSignal.timeout(timeoutMs),
      });
      const isImage = response.headers.get("Content-Type") === "image/png";
      // A portal's login page is a 200 too, but it does not parse.
      if (response.ok) return await (isImage ? response.blob() : response.json());
      const said = await response.json().catch(() => ({}));
      const ours = said.code && said.code !== "http" && response.status < 500;
      if (ours || INVALID.includes(response.status)) {
        throw new Refusal(ours ? said.code : "invalid", said.error ?? response.statusText);
      }
    } catch (error) {
      if (error instanceof Refusal) throw error;
      if (error instanceof DOMException) timeoutMs *= 1.5; // Perhaps the line is just slow.
    }
    // The random share keeps a crowd from returning all at once.
    await sleep(Math.min(200 * 2 ** attempt, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2));
  }
}
