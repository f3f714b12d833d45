// What outlives a reload. localStorage is synchronous, so an answer is in it before anything else
// can happen, and unlike newer stores it works on plain HTTP.

/** For when storage is blocked or full: the session still runs, but cannot be resumed unaided. */
const fallback = new Map();
const PREFIX = "visavis ";

/** @param {string} key @returns {any} */
export function recall(key) {
  if (fallback.has(key)) return fallback.get(key);
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key) ?? "null");
  } catch {
    return null;
  }
}

/** @param {string} key @param {unknown} value */
export function remember(key, value) {
  try {
    localStorage.setItem(PREFIX + key, JSON.stringify(value));
    fallback.delete(key);
  } catch {
    fallback.set(key, value);
  }
}

/** @param {string} key */
export function forget(key) {
  fallback.delete(key);
  try {
    localStorage.removeItem(PREFIX + key);
  } catch {}
}

/** @param {string} start @returns {string[]} The rest of each key that starts so. */
export function keysAfter(start) {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX + start));
    return keys.map((key) => key.slice((PREFIX + start).length));
  } catch {
    return [];
  }
}

/** @param {string} key @param {() => void} react Called when another tab writes the key. */
export function onChangeElsewhere(key, react) {
  addEventListener("storage", (event) => event.key === PREFIX + key && react());
}
