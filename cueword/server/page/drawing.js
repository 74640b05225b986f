// Answers as elements. Text enters only through `append`, which never reads it as markup.

const HUES = 5;

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

const count = (number) => Math.round(number).toLocaleString("en");
const hue = (index) => `hue-${index % HUES}`;

/** The response, with each cue marked where it is said. */
export function sentence({ response, steps }, system) {
  if (steps.length === 0) return [response]; // a system without tokens
  let said = 0;
  const marked = (text) => element("mark", hue(system.steerable ? said++ : 0), text);
  return steps.map(({ text, says_cue }) => (says_cue ? marked(text) : text));
}

export function facts({ steps, cues, score }, system) {
  const mean = steps.reduce((sum, step) => sum + step.vocabulary_size, 0) / steps.length;
  return [
    score !== null && `score ${score.toFixed(2)}`,
    mean > 0 && `mean vocabulary ${count(mean)}`,
    !system.steerable && cues.length > 0 && `cue ${cues.join(" ")}`,
  ].filter(Boolean).join(" · ");
}

/** The paper's Figure 1: a row for each cue, with the tokens it drove and the vocabulary they came from. */
export function figureRows({ steps, finished }, system) {
  const row = (look, cue, tokens, size) => {
    const bar = element("span", "bar");
    bar.style.width = `${(100 * Math.log(size)) / Math.log(system.vocabulary_size)}%`;
    const gauge = element("div", "gauge", element("span", "track", bar), element("span", "size", count(size)));
    const head = element("th", "", cue);
    head.scope = "row";
    return element("tr", look, head, element("td", "driven", ...tokens), element("td", "", gauge));
  };
  const aside = (text) => element("span", "note", text);
  const chinese = (tag, className, text) => Object.assign(element(tag, className, text), { lang: "zh" });

  const rows = [row("plain", aside("start"), [aside("any token may be the first cue")], system.vocabulary_size)];
  let written = "";
  for (const [index, run] of runs(steps).entries()) {
    const tokens = run.map(({ text, says_cue }) => chinese(says_cue ? "mark" : "span", "token", text.trim()));
    const earlier = written ? [chinese("span", "earlier", written)] : [];
    rows.push(row(hue(index), chinese("span", "cue", run[0].cue), [...earlier, ...tokens], run[0].vocabulary_size));
    written += run.map((step) => step.text).join("");
  }
  if (finished) rows.push(row("plain", aside("end"), [chinese("span", "whole", written)], 1));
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

export function cueButton({ word, probability }) {
  const percent = probability.toLocaleString("en", { style: "percent", maximumSignificantDigits: 2 });
  const button = element("button", "", word, " ", element("small", "", percent));
  return Object.assign(button, { value: word, lang: "zh" });
}
