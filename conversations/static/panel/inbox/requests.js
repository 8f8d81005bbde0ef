// Requests to the server. None waits for ever.

import { failureWords, requestHeaders } from "../shell.js";
import { $, pause } from "./page.js";

const TIMEOUT = 15_000;
const RETRY_AFTER = 2000;
const LONGEST_REST = 3000;

/** Its message is for the user. Its status is 0 when no whole answer came. */
class Failure extends Error {
  constructor(status, type, text) {
    super(failureWords(status, type, text));
    this.status = status;
    this.isRefusal = status >= 400 && status < 500 && Boolean(type?.startsWith("text/plain"));
    this.isNotFound = this.isRefusal && status === 404; // Not the page that a proxy gives during an outage
  }
}

/** Resolves with the answer's JSON, or else its text. */
async function request(url, { timeout = TIMEOUT, signal, ...options }) {
  const signals = [signal, timeout && AbortSignal.timeout(timeout)].filter(Boolean);
  let response, text;
  try {
    response = await fetch(url, { ...options, headers: requestHeaders(), signal: AbortSignal.any(signals) });
    text = await response.text();
  } catch {
    throw new Failure(0);
  }
  const type = response.headers.get("Content-Type");
  if (!response.ok) throw new Failure(response.status, type, text);
  return type === "application/json" ? JSON.parse(text) : text;
}

export const get = (url, query = {}, options = {}) => request(`${url}?${new URLSearchParams(query)}`, options);

export function post(url, fields = {}, options = {}) {
  return request(url, { ...options, method: "POST", body: fields instanceof FormData ? fields : new URLSearchParams(fields) });
}

const failing = new Map();

/** Shows the banner while any part of the page has failed twice in a row to update. */
export function noteOutcome(part, error) {
  failing.set(part, error && error.status !== 401 ? (failing.get(part) ?? 0) + 1 : 0);
  $("#offline").hidden = ![...failing.values()].some((count) => count > 1);
}

/** Keeps one part of the page current: it runs `load` once at a time, and again until it succeeds. */
export class Loader {
  #load;
  #running = null;
  #isWanted = false;

  constructor(load) {
    this.#load = load;
  }

  /** Loads after any request that is under way, whose answer may be older than the change. */
  refresh() {
    this.#isWanted = true;
    if (!this.#running) this.#run((this.#running = new AbortController()).signal);
  }

  /** Drops the request that is under way, for when its answer is no longer wanted. */
  stop() {
    this.#running?.abort();
    this.#running = null;
    noteOutcome(this, null);
  }

  restart() {
    this.stop();
    this.refresh();
  }

  async #run(signal) {
    while (this.#isWanted) {
      this.#isWanted = false;
      const began = Date.now();
      const error = await this.#load(signal).then(() => null, (failure) => failure);
      if (signal.aborted) return;
      if (error && !(error instanceof Failure)) reportError(error);
      noteOutcome(this, error);
      this.#isWanted ||= Boolean(error);
      // A slow request, such as a wide search, rests for longer, so that a busy inbox cannot hog the server.
      if (this.#isWanted) await pause(error ? RETRY_AFTER : Math.min(2 * (Date.now() - began), LONGEST_REST));
      if (signal.aborted) return;
    }
    this.#running = null;
  }
}
