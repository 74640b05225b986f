// Draws the conversation: for each turn the post, what the reader should know, and a card for each system.
// No score is shown. Each system has a scale of its own, and forcing a word changes even that.

import { describeChoices, lackedChoices } from "./choices.js";
import { element, fill, find, fromTemplate } from "./elements.js";
import { sentence } from "./sentence.js";

const POST_READ = {
  end: "This post is too long to read whole, so only its end was read.",
  nothing: "Cleaning left nothing of this post, so the response is to an empty one. It removes such things as links.",
};

/** `rows` hold, for each turn, each system's reply. */
export function drawTurns(turns, rows) {
  const log = find("#turns");
  while (log.children.length > turns.length) log.lastChild.remove();
  const second = turns.findIndex((turn, index) => index > 0 && !turn.again);
  for (const [index, turn] of turns.entries()) {
    const section = log.children[index] ?? log.appendChild(fromTemplate("turn"));
    section.dataset.index = index;
    const caption = [turn.again && "again", ...describeChoices(turn.choices)].filter(Boolean).join(" · ");
    fill(find(".post", section), turn.post, () => [turn.post]);
    fill(find(".caption", section), caption, () => [caption]);
    drawRemarks(find(".remarks", section), turn, rows[index], index === second);
    find(".retry", section).hidden = !rows[index].some((reply) => reply.passing);
    find(".allow", section).hidden = !rows[index].some((reply) => reply.unasked);

    const [cards, systems] = [find(".cards", section), rows[index].map((reply) => reply.system)];
    fill(cards, systems, () => systems.map(newCard));
    rows[index].forEach((reply, place) => drawCard(cards.children[place], reply));
  }
}

/** Each remark once, with the systems that it is about. */
function drawRemarks(list, turn, replies, isSecond) {
  const remarks = replies.flatMap(({ system, answer, fault }) => {
    const lacked = lackedChoices(system, turn.choices).join(", ");
    return [
      ["fault", fault],
      ["note", POST_READ[answer?.post_read]],
      ["note", lacked && `Answered without these choices: ${lacked}.`],
      ["note", isSecond && system.context_turns === 0 && "Only the latest post is read, and not the earlier turns."],
    ].filter(([, text]) => text).map(([look, text]) => ({ look, text, name: system.name }));
  });
  const all = replies.map((reply) => reply.system.name);
  const item = ([text, alike]) => element("li", alike[0].look, whom(alike.map(({ name }) => name), all), text);
  fill(list, [remarks, all], () => [...Map.groupBy(remarks, (remark) => remark.text)].map(item));
}

function whom(names, all) {
  const others = all.filter((name) => !names.includes(name));
  if (others.length === 0) return "";
  return names.length > others.length + 2 ? `All but ${others.join(", ")}: ` : `${names.join(", ")}: `;
}

function newCard({ name, description }) {
  const card = fromTemplate("card");
  Object.assign(find(".name", card), { textContent: name, title: description });
  card.dataset.system = name;
  return card;
}

function drawCard(card, { system, answer, cue, waitingSince }) {
  card.setAttribute("aria-busy", Boolean(waitingSince));
  find(".steer", card).hidden = !(system.steerable && answer);
  fill(find(".told", card), cue, () => (cue ? [`told to say ${cue}`] : []));
  fill(find(".responses", card), [answer, cue, !waitingSince], () => {
    if (!answer) return [element("li", "note", waitingSince ? "Writing…" : "No response")];
    return [answer, ...answer.alternatives].map((candidate) => element("li", "response", ...sentence(candidate, cue)));
  });
}
