// The form of choices. A turn keeps them as the form's texts, and each system is sent those that it has.

import { element, fill, find } from "./elements.js";

const form = find("#choices");
const inputs = [...form.querySelectorAll("input")];
const titleOf = (input) => find("b", input.labels[0]).textContent.toLowerCase();
const has = (system, input) => system.choices.includes(input.name);
const given = (choices) => inputs.filter((input) => choices[input.name]);

// A system that always draws has a temperature, and no `sampling` to switch on.
const draws = (system) => system.choices.includes("sampling") || system.choices.includes("temperature");
const honours = (system, input) => (input.name === "sampling" ? draws(system) : has(system, input));

/** The choices for a new turn, or null after showing which is wrong. */
export function takeChoices() {
  if (!form.checkValidity()) {
    find("#choosing").open = true;
    if (!form.checkVisibility()) find("#side").showPopover();
    form.reportValidity();
    return null;
  }
  const choices = Object.fromEntries([...new FormData(form)].filter(([, text]) => text.trim()));
  if (choices.sampling) choices.seed ??= String(Math.floor(Math.random() * 10_000));
  return choices;
}

/** All but the seed, so that the next post is drawn anew. */
export function restoreChoices(choices) {
  for (const input of inputs) {
    if (input.type === "checkbox") input.checked = Boolean(choices[input.name]);
    else input.value = (input.name !== "seed" && choices[input.name]) || "";
  }
}

/** Shows the choices that any of these systems has, and says which lack each. */
export function offerChoices(systems) {
  for (const input of inputs) {
    const [label, lacking] = [input.labels[0], systems.filter((system) => !honours(system, input))];
    label.hidden = input.disabled = lacking.length === systems.length;
    const names = lacking.map((system) => system.name).join(", ");
    const note = find(".lacking", label) ?? label.appendChild(element("small", "lacking"));
    fill(note, names, () => (names ? [`Not for ${names}.`] : []));
  }
  find("#draws").hidden = find("#draws").disabled = !form.sampling.checked || form.sampling.disabled;
  find("#choosing").hidden = inputs.every((input) => input.disabled);
}

export function choicesFor(system, choices) {
  const values = given(choices).filter((input) => has(system, input)).map(({ name, type }) => {
    if (type === "text") return [name, choices[name].split(/[\s,，、]+/).filter(Boolean)];
    return [name, type === "checkbox" || Number(choices[name])];
  });
  const sent = Object.fromEntries(values);
  if (sent.n_best > (sent.beam ?? system.defaults.beam)) sent.beam = sent.n_best;
  return sent;
}

export function describeChoices(choices) {
  return given(choices).map((input) => `${titleOf(input)}${input.type === "checkbox" ? "" : ` ${choices[input.name]}`}`);
}

/** The titles of those that this system went without. */
export function lackedChoices(system, choices) {
  const lacked = given(choices).filter((input) => !honours(system, input));
  return lacked.filter((input) => draws(system) || !input.closest("#draws")).map(titleOf);
}
