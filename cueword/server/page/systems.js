// What follows from the server's list of systems: their tick boxes, the example posts and the text's language.

import { element, fill, find, fromTemplate } from "./elements.js";

const EXAMPLES = {
  zh: ["你好", "今天下雨了，没带伞", "你喜欢看什么电影？", "明天就要考试了，好紧张", "周末一起去爬山吧"],
  en: ["Hi, how are you?", "What shall we have for dinner?", "I missed the bus again.", "Do you like music?"],
  other: [],
};
const UNKNOWN_LANGUAGE = [...EXAMPLES.zh.slice(0, 2), ...EXAMPLES.en.slice(0, 2)];

export function drawSystems(systems, chosen) {
  fill(find("#systems"), systems, () => systems.map(tickBox));
  for (const box of find("#systems").querySelectorAll("input")) box.checked = chosen.some(({ name }) => name === box.value);
  find("#tally").textContent = `${chosen.length} of ${systems.length}`;
  find("#all").textContent = chosen.length < systems.length ? "Tick all" : "Tick none";
  find("#all").hidden = systems.length < 3;
  find("#about-cues").hidden = !systems.some((system) => system.steerable);

  const languages = [...new Set(systems.map((system) => system.language).filter(Boolean))];
  const posts = languages.length > 0 ? languages.flatMap((language) => EXAMPLES[language]) : UNKNOWN_LANGUAGE;
  fill(find("#examples"), posts, () => posts.map((post) => element("button", "", post)));
  // Without this a browser may draw Chinese with a Japanese font.
  for (const id of ["#turns", "#examples", "#ask", "#steering"]) find(id).lang = languages.includes("zh") ? "zh" : "";
}

function tickBox({ name, description }) {
  const label = fromTemplate("system");
  find("input", label).value = find(".name", label).textContent = name;
  find("small", label).textContent = description;
  return label;
}
