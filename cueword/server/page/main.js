// The page is drawn from three things: the address, the server's systems, and the answers so far.
// An action changes one of them and draws again, and drawing asks for whatever answers are missing.

import { addressOf, newTurn, readAddress } from "./address.js";
import { Outcomes, call } from "./api.js";
import { offerChoices, restoreChoices, takeChoices } from "./choices.js";
import { replies, whyNotSend } from "./conversation.js";
import { find, onSubmit } from "./elements.js";
import { drawSteering } from "./steering.js";
import { drawSystems } from "./systems.js";
import { drawTurns } from "./turns.js";

const outcomes = new Outcomes(drawArrival);
const [box, dialog] = [find("#ask input"), find("#steering")];
let systems = [];
let state; // as the address has it
let steered; // the turn and the system that the dialog is about
let ticking;

const chosen = () => systems.filter(({ name }) => !state.without.includes(name));
// Any web page can open a link here, but only this one can set the history's state, which outlasts a reload.
const ownPosts = () => Boolean(history.state) || state.turns.length === 0;
const notify = (text) => (find("#notice").textContent = text);
const showLastTurn = () => find(".turn:last-child")?.scrollIntoView();

function draw() {
  const columns = chosen().map((system) => replies(system, state.turns, outcomes, ownPosts()));
  const rows = state.turns.map((_, index) => columns.map((column) => column[index]));
  outcomes.withdrawUnwanted();
  drawSystems(systems, chosen());
  offerChoices(chosen());
  drawTurns(state.turns, rows);
  drawProgress(rows.find((row) => row.some((reply) => reply.waitingSince)));
  for (const id of ["#new", "#share", "#again"]) find(id).hidden = state.turns.length === 0;
  const reply = rows[steered?.index]?.find(({ system }) => system.name === steered.name);
  if (reply) drawSteering(state.turns[steered.index].post, reply);
  else dialog.close();
}

/** A reader at the end of the page is kept there as the last turn grows, until its post reaches the top. */
function drawArrival() {
  const following = scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 1;
  draw();
  if (following && find(".turn:last-child").getBoundingClientRect().top > find("#top").offsetHeight) showLastTurn();
}

function drawProgress(row) {
  clearTimeout(ticking);
  find("#progress").hidden = !row;
  if (!row) return;
  const waiting = row.filter((reply) => reply.waitingSince);
  const seconds = Math.floor((Date.now() - Math.min(...waiting.map((reply) => reply.waitingSince))) / 1000);
  const whom = waiting.length > 2 ? `${waiting.length} systems` : waiting.map(({ system }) => system.name).join(" and ");
  Object.assign(find("#progress progress"), { max: row.length, value: row.length - waiting.length });
  find("#progress span").textContent = `Waiting for ${whom}, ${seconds} s`;
  ticking = setTimeout(drawProgress, 1000, row);
}

/** Each change is a step in the browser's history, so Back undoes it. */
function change(changes) {
  history.pushState(ownPosts(), "", addressOf({ ...state, ...changes }));
  load();
}

function load() {
  const { without, turns } = readAddress();
  state = { without, turns: turns.filter(({ post }) => !whyNotSend(post)) };
  notify(state.turns.length < turns.length ? "This link held a post that is empty or too long, which is left out." : "");
  draw();
}

function open() {
  restoreChoices(readAddress().turns.at(-1)?.choices ?? {});
  load();
}

/** The server may have been started again with other systems. */
async function refreshSystems() {
  const { body, fault } = await call("systems");
  if (!body) return systems.length === 0 && notify(fault);
  const [before, now] = [systems, body].map((list) => list.map(({ name }) => name).sort().join(", "));
  systems = body.toSorted((a, b) => (b.name === "best") - (a.name === "best"));
  if (!before) return load();
  if (before !== now) notify(`The server has other systems now: ${now}.`);
  draw();
}

/** Whether it was sent. */
function send(post, again = false) {
  const reason = whyNotSend(post) || (systems.length > 0 && chosen().length === 0 && "Tick at least one system.");
  notify(reason || "");
  const choices = !reason && takeChoices();
  if (!choices) return false;
  change({ turns: [...state.turns, newTurn(post, choices, again)] });
  showLastTurn();
  refreshSystems();
  return true;
}

function steer(word) {
  state.turns[steered.index].cues.set(steered.name, word);
  change({});
}

function onPress(selector, act) {
  document.addEventListener("click", ({ target }) => target.closest(selector) && act(target.closest(selector)));
}

onSubmit(find("#ask"), () => {
  if (send(box.value.trim())) box.value = "";
});
box.addEventListener("input", () => notify(box.value.trim() && whyNotSend(box.value.trim())));
onPress("#examples button", (button) => send(button.textContent));
onPress("#new", () => {
  change({ turns: [] });
  box.focus();
});
onPress("#share", async () => {
  try {
    await navigator.clipboard.writeText(location.href);
    notify("Copied. The link holds your posts and choices, and asks this server again.");
  } catch {
    notify("Copy the address from the browser's bar. It holds your posts and choices.");
  }
});
onPress(".allow", () => {
  history.replaceState(true, "");
  draw();
});
onPress(".retry", () => {
  outcomes.forgetFaults();
  draw();
  refreshSystems();
});

onPress("#all", () => change({ without: chosen().length < systems.length ? [] : systems.map(({ name }) => name) }));
onPress("#systems input", ({ value, checked }) => {
  change({ without: checked ? state.without.filter((name) => name !== value) : [...state.without, value] });
});
for (const kind of ["change", "reset"]) find("#choices").addEventListener(kind, () => setTimeout(draw));
onSubmit(find("#choices"), () => {
  if (state.turns.length > 0 && send(state.turns.at(-1).post, true)) find("#side").hidePopover();
});

onPress(".steer", (button) => {
  steered = { index: Number(button.closest(".turn").dataset.index), name: button.closest(".card").dataset.system };
  find("#own-cue").reset();
  dialog.showModal();
  draw();
});
onPress("#steering .chips button", (button) => steer(button.value));
onSubmit(find("#own-cue"), () => steer(find("#own-cue input").value.trim()));

addEventListener("popstate", open);
addEventListener("focus", refreshSystems);
open();
refreshSystems();
