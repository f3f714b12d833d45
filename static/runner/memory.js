// What outlives a reload. localStorage is synchronous, so an answer is in it before anything else
// can happen, and unlike newer stores it works on plain HTTP.

/** For when storage is blocked or full: the session still runs, but cannot be resumed unaided. */
const fallback = new Map();
const PREFIX = "visavis ";

/** @returns {Storage[]} */
function stores() {
  try {
    return [localStorage, sessionStorage];
  } catch {
    return [];
  }
}

/** @param {string} key @returns {any} */
export function recall(key) {
  if (fallback.has(key)) return fallback.get(key);
  const found = stores().map((store) => store.getItem(PREFIX + key));
  return JSON.parse(found.find(Boolean) ?? "null");
}

/** @param {string} key @param {unknown} value @param {boolean} [inThisTabOnly] */
export function remember(key, value, inThisTabOnly = false) {
  try {
    (inThisTabOnly ? sessionStorage : localStorage).setItem(PREFIX + key, JSON.stringify(value));
    fallback.delete(key);
  } catch {
    fallback.set(key, value);
  }
}

/** @param {string} key */
export function forget(key) {
  fallback.delete(key);
  for (const store of stores()) store.removeItem(PREFIX + key);
}

/** @param {string} start @returns {string[]} The rest of each key that starts so. */
export function keysAfter(start) {
  const stored = stores().flatMap((store) => Object.keys(store));
  const keys = [...stored, ...[...fallback.keys()].map((key) => PREFIX + key)];
  return [...new Set(keys)]
    .filter((key) => key.startsWith(PREFIX + start))
    .map((key) => key.slice((PREFIX + start).length));
}

/** @param {string} key @param {() => void} react Called when another tab writes the key. */
export function onChangeElsewhere(key, react) {
  addEventListener("storage", (event) => event.key === PREFIX + key && react());
}
