// The dialog in which the reader chooses a response's cue, and sees how the response was written.

import { count, element, fill, find } from "./elements.js";
import { sentence } from "./sentence.js";

const HUES = 5;
const dialog = find("#steering");

export function drawSteering(post, { system, answer, likely, cue, fault, waitingSince }) {
  dialog.setAttribute("aria-busy", Boolean(waitingSince));
  fill(find(".name", dialog), system.name, () => [system.name]);
  fill(find(".post", dialog), post, () => [post]);
  fill(find(".fault", dialog), fault, () => [fault ?? ""]);
  if (!answer) return;
  fill(find(".response", dialog), [answer, cue], () => sentence(answer, cue));
  fill(find(".chips", dialog), likely, () => [element("button", "", "its own choice"), ...likely.map(cueButton)]);
  for (const button of find(".chips", dialog).children) {
    button.setAttribute("aria-pressed", !waitingSince && button.value === (cue ?? ""));
  }
  const drawable = answer.steps.length > 0 && answer.steps.every((step) => step.cue && step.vocabulary_size);
  find("#figure").hidden = !drawable;
  fill(find("tbody", dialog), answer, () => (drawable ? figureRows(answer, system) : []));
}

function cueButton({ word, probability }) {
  const percent = probability.toLocaleString("en", { style: "percent", maximumSignificantDigits: 2 });
  return Object.assign(element("button", "", word, " ", element("small", "", percent)), { value: word });
}

/** The paper's Figure 1: a row for each cue, with the tokens it drove and the vocabulary they came from. */
function figureRows({ steps, finished }, system) {
  const row = (look, cue, tokens, size) => {
    const bar = element("span", "bar");
    bar.style.width = `${(100 * Math.log(size)) / Math.log(system.vocabulary_size)}%`;
    const gauge = element("div", "gauge", element("span", "track", bar), element("span", "size", count(size)));
    const head = Object.assign(element("th", "", cue), { scope: "row" });
    return element("tr", look, head, element("td", "", ...tokens), element("td", "", gauge));
  };
  const aside = (text) => element("span", "note", text);

  const rows = [row("plain", aside("start"), [aside("any word may be the first cue")], system.vocabulary_size)];
  let written = "";
  for (const [index, run] of runs(steps).entries()) {
    const tokens = run.map(({ text, says_cue }) => element(says_cue ? "mark" : "span", "token", text.trim()));
    const cue = element("span", "cue", run[0].cue.replace(/@@$/, "…")); // part of a word
    rows.push(row(`hue-${index % HUES}`, cue, [element("span", "earlier", written), ...tokens], run[0].vocabulary_size));
    written += run.map((step) => step.text).join("");
  }
  if (finished) rows.push(row("plain", aside("end"), [written], 1));
  return rows;
}

/** The steps, cut after each one that says its cue. */
function runs(steps) {
  const found = [];
  for (const [index, step] of steps.entries()) {
    if (index === 0 || steps[index - 1].says_cue) found.push([]);
    found.at(-1).push(step);
  }
  return found;
}
