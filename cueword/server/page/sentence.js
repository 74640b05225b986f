// A response as it is read: one word marked as its cue, and a tag if it breaks off or is quoted.

import { element } from "./elements.js";

/** `forced` is the word that it was told to say, if any. */
export function sentence(candidate, forced) {
  const { response, finished, retrieved } = candidate;
  const [start, end] = (forced ? forcedPlace(candidate, forced) : cuePlace(candidate)) ?? [];
  const marked = end && [response.slice(0, start), element("mark", "", response.slice(start, end)), response.slice(end)];
  const tags = [!response.trim() && "empty response", !finished && "… unfinished", retrieved && "from the corpus"];
  return [...(marked || [response]), ...tags.filter(Boolean).map((tag) => element("span", "tag", tag))];
}

/** Where each token lies in the response, less the spaces around it. */
function places({ response, steps }) {
  let position = 0;
  const found = steps.map(({ text, says_cue }) => {
    const start = position + text.length - text.trimStart().length;
    position += text.length;
    return { start, end: start + text.trim().length, says_cue };
  });
  return steps.map((step) => step.text).join("") === response ? found : [];
}

/** The first cue where it is first said. If it is part of a word, the whole word. */
function cuePlace(candidate) {
  const found = places(candidate);
  const goesOn = (index) => candidate.tokens[index]?.endsWith("@@") && index + 1 < found.length;
  let first = found.findIndex((place) => place.says_cue);
  let last = first;
  while (goesOn(first - 1)) first--;
  while (goesOn(last)) last++;
  return first < 0 ? null : [found[first].start, found[last].end];
}

/** The same letters may also stand inside another word. The forced ones hold a token that says its cue. */
function forcedPlace(candidate, word) {
  const [text, said] = [candidate.response, places(candidate).filter((place) => place.says_cue)];
  const spans = [];
  for (let start = text.indexOf(word); start >= 0; start = text.indexOf(word, start + 1)) {
    spans.push([start, start + word.length]);
  }
  return spans.find(([start, end]) => said.some((place) => start <= place.start && place.end <= end)) ?? spans[0];
}
