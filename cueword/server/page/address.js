// The address holds the questions, and never the answers, which a link could then forge. It is all after the #, which
// browsers send to no server:   #without=dvs2s&post=你好&beam=5&cue.cwdsv_base=喜欢&again=你好&sampling=on&seed=7
// A turn begins at `post`, or at `again` if it takes the last one's place. What follows belongs to that turn.

export function readAddress() {
  const [without, turns] = [[], []];
  for (const [key, value] of new URLSearchParams(location.hash.slice(1))) {
    if (key === "without") without.push(value);
    else if (key === "post" || key === "again") turns.push(newTurn(value, {}, key === "again"));
    else if (key.startsWith("cue.")) turns.at(-1)?.cues.set(key.slice("cue.".length), value);
    else if (turns.length > 0) turns.at(-1).choices[key] = value;
  }
  return { without, turns };
}

export function addressOf({ without, turns }) {
  const pairs = turns.flatMap(({ post, again, choices, cues }) => [
    [again ? "again" : "post", post],
    ...Object.entries(choices),
    ...[...cues].filter(([, word]) => word).map(([name, word]) => [`cue.${name}`, word]),
  ]);
  return `#${new URLSearchParams([...without.map((name) => ["without", name]), ...pairs])}`;
}

/** `choices` are as the form holds them, and `cues` are by system. */
export const newTurn = (post, choices, again) => ({ post, choices, again, cues: new Map() });
