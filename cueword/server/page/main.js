// Asks the server, and keeps each system's card and panel in step with the latest question.

import { cueButton, element, facts, figureRows, sentence } from "./drawing.js";

const LIKELY_CUES = 10;

async function call(path, options) {
  const reply = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Is cueword serve still running?");
  });
  const body = await reply.json().catch(() => null);
  if (!reply.ok || !body) throw new Error(body?.detail ?? `The server answered ${reply.status} ${reply.statusText}`);
  return body;
}

function onSubmit(form, act) {
  // The Enter that accepts an input method's text must not submit it. Safari shows that only by the key code.
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.isComposing || event.keyCode === 229)) event.preventDefault();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    act(form.querySelector("input").value);
  });
}

function stamp(template, parent, name) {
  const made = document.getElementById(template).content.firstElementChild.cloneNode(true);
  made.querySelector(".name").textContent = made.dataset.system = name;
  return document.getElementById(parent).appendChild(made);
}

class SystemView {
  #asking = null;
  #post = ""; // the one whose answer is shown, which the text box may no longer hold

  constructor(system) {
    this.system = system;
    this.card = stamp("card", "cards", system.name);
    if (!system.steerable) return;
    this.panel = stamp("panel", "panels", system.name);
    onSubmit(this.panel.querySelector("form"), (cue) => this.#steer(cue.trim()));
    this.panel.querySelector(".cues").addEventListener("click", ({ target }) => {
      const button = target.closest("button");
      if (button) this.#steer(button.value || null);
    });
  }

  async respond(post) {
    if (this.panel) this.panel.inert = true; // its cues belong to the last post
    const outcome = await this.#ask({ posts: [post], likely_cues: LIKELY_CUES });
    if (!outcome) return;
    const { answer, fault } = outcome;
    this.#post = post;
    this.card.querySelector(".fault").textContent = fault ?? "";
    if (this.panel) {
      const free = element("button", "free", "its own choice");
      this.panel.querySelector(".cues").replaceChildren(free, ...(answer?.likely_cues ?? []).map(cueButton));
      this.panel.querySelector("form").reset();
      Object.assign(this.panel, { inert: false, hidden: !answer });
      document.getElementById("at-work").hidden = !document.querySelector(".panel:not([hidden])");
    }
    this.#show(answer, null);
  }

  async #steer(cue) {
    const outcome = await this.#ask({ posts: [this.#post], cue });
    if (outcome?.answer) this.#show(outcome.answer, cue);
    else if (outcome) this.panel.querySelector(".fault").textContent = outcome.fault;
  }

  /** An answer or a fault; or nothing, if a newer question has taken this one's place. */
  async #ask(question) {
    this.#asking?.abort();
    const { signal } = (this.#asking = new AbortController());
    const { name } = this.system;
    this.#setBusy(true);
    const body = JSON.stringify({ ...question, systems: [name] });
    const outcome = await call("respond", { method: "POST", headers: { "Content-Type": "application/json" }, body, signal })
      .then(({ responses }) => ({ answer: responses[name][0] }), (error) => ({ fault: error.message }));
    if (signal.aborted) return null;
    this.#setBusy(false);
    return outcome;
  }

  #setBusy(busy) {
    for (const part of [this.card, this.panel]) part?.setAttribute("aria-busy", busy);
  }

  #show(answer, cue) {
    this.card.querySelector(".response").replaceChildren(...(answer ? sentence(answer, this.system) : []));
    this.card.querySelector(".told").textContent = cue ? `told to say ${cue}` : "";
    this.card.querySelector(".facts").textContent = answer ? facts(answer, this.system) : "";
    if (!this.panel || !answer) return;
    this.panel.querySelector("tbody").replaceChildren(...figureRows(answer, this.system));
    this.panel.querySelector(".fault").textContent = "";
    for (const button of this.panel.querySelectorAll(".cues button")) {
      button.setAttribute("aria-pressed", button.value === (cue ?? ""));
    }
  }
}

const views = call("systems").then(
  (systems) => systems.map((system) => new SystemView(system)),
  (error) => {
    document.getElementById("fault").textContent = error.message;
    return [];
  },
);
onSubmit(document.getElementById("ask"), async (post) => {
  for (const view of await views) view.respond(post);
});
