// One system's side of the conversation: the posts, and its own first response to each.

import { choicesFor } from "./choices.js";
import { count } from "./elements.js";

const LIKELY_CUES = 10;
const UNASKED = "Not asked: these posts came in a link, and its endpoint may charge for them.";
const { maxCharacters, maxTurns } = document.documentElement.dataset;

export function whyNotSend(post) {
  const { length } = [...post];
  if (!/[^\s\p{C}]/u.test(post)) return "Write a post first, or pick an example.";
  if (length <= maxCharacters) return "";
  return `This post has ${count(length)} characters. Shorten it to ${count(maxCharacters)} or fewer.`;
}

/** What the system has made of each turn so far. A turn is asked once those before it are settled. */
export function replies(system, turns, outcomes, ownPosts) {
  if (system.remote && !ownPosts) return turns.map(() => ({ system, fault: UNASKED, unasked: true }));
  const said = [];
  let waiting = null;
  return turns.map((turn, index) => {
    if (waiting) return { system, waitingSince: waiting };
    const reply = { system, ...replyTo(turn, said, system, outcomes) };
    waiting = reply.waitingSince;
    if (!turns[index + 1]?.again && reply.answer?.response) said.push(turn.post, reply.answer.response);
    return reply;
  });
}

function replyTo(turn, said, system, outcomes) {
  const context = said.slice(-maxTurns).map((text) => [...text].slice(-maxCharacters).join(""));
  const question = {
    posts: [turn.post],
    contexts: [system.context_turns === 0 ? [] : context],
    ...choicesFor(system, turn.choices),
  };
  const free = outcomes.of(system, { ...question, likely_cues: system.steerable ? LIKELY_CUES : 0 });
  const [cue, likely] = [turn.cues.get(system.name), free.answer?.likely_cues];
  if (!cue || !free.answer) return { ...free, likely };
  // Its own response stands until the steered one comes, or if it cannot say the word.
  const steered = outcomes.of(system, { ...question, cue, distinct_openings: undefined });
  return { ...free, ...steered, likely, cue: steered.answer && cue };
}
