// Asks the server each question once, and remembers what came of it.

const TIMEOUT_SECONDS = 120;
const UNREACHABLE = "The server does not answer. Is cueword serve still running?";

/** `{ body }`, or `{ fault, passing }`, where `passing` says that trying again may help. */
export async function call(path, question, controller = new AbortController()) {
  const sent = question && { method: "POST", headers: { "Content-Type": "application/json" }, body: question };
  const timer = setTimeout(() => controller.abort(), 1000 * TIMEOUT_SECONDS);
  try {
    const reply = await fetch(path, { ...sent, signal: controller.signal });
    const body = await reply.json().catch(() => null);
    controller.signal.throwIfAborted();
    if (reply.ok && body) return { body };
    return { fault: body?.detail ?? `The server answered ${reply.status}.`, passing: reply.status !== 422 };
  } catch {
    const fault = controller.signal.aborted ? `Timed out: no response in ${TIMEOUT_SECONDS} seconds.` : UNREACHABLE;
    return { fault, passing: true };
  } finally {
    clearTimeout(timer);
  }
}

export class Outcomes {
  #known = new Map();
  #wanted = new Set();

  constructor(onArrival) {
    this.onArrival = onArrival;
  }

  /** `{ answer }`, `{ fault, passing }`, or `{ waitingSince }` until `onArrival` is called. */
  of({ name, loaded_at }, question) {
    const sent = JSON.stringify({ ...question, systems: [name] });
    const key = `${loaded_at} ${sent}`; // after a restart, the same name may be another model
    this.#wanted.add(key);
    if (!this.#known.has(key)) this.#ask(name, sent, key);
    return this.#known.get(key);
  }

  /** Gives up what `of` has not been asked for since the last time, which also frees its place in the queue. */
  withdrawUnwanted() {
    this.#forget((outcome, key) => outcome.waitingSince && !this.#wanted.has(key));
    this.#wanted.clear();
  }

  forgetFaults() {
    this.#forget((outcome) => outcome.passing);
  }

  #forget(test) {
    for (const [key, outcome] of this.#known) {
      if (test(outcome, key) && this.#known.delete(key)) outcome.controller?.abort();
    }
  }

  async #ask(name, sent, key) {
    const waiting = { waitingSince: Date.now(), controller: new AbortController() };
    this.#known.set(key, waiting);
    const { body, fault, passing } = await call("respond", sent, waiting.controller);
    if (this.#known.get(key) !== waiting) return;
    this.#known.set(key, body ? { answer: body.responses[name][0] } : { fault: fault.replace(`${name}: `, ""), passing });
    this.onArrival();
  }
}
