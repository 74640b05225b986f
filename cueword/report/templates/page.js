// Marks the tables that have columns out of sight, and runs the browser of posts. Text enters the page only as text.

const $ = (selector) => document.querySelector(selector);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter((child) => child !== null && child !== false));
  return made;
}

for (const box of document.querySelectorAll(".scroll")) {
  const check = () => {
    box.parentNode.classList.toggle("overflows", box.scrollWidth > box.clientWidth + 1);
    box.classList.toggle("cut", box.scrollLeft + box.clientWidth < box.scrollWidth - 1);
  };
  new ResizeObserver(check).observe(box);
  box.addEventListener("scroll", check, { passive: true });
}

function browse(data) {
  const form = $("#choices");
  const names = new Map([...$("#names").content.children].map((name) => [name.textContent, name]));
  const folded = new Map();
  let view, page;

  const fold = (text) => text.normalize("NFKC").toLowerCase();
  const whole = (response) => (Array.isArray(response) ? response.join("") : response);
  const own = data.posts.map((post, row) => [...data.contexts[row], post, ...data.references[row]].join("\n"));

  function searchable(texts) {
    if (!folded.has(texts)) folded.set(texts, texts.map((text) => fold(whole(text))));
    return folded.get(texts);
  }

  // The runs to show, and the rows that match in their order.
  function choose() {
    const asked = Object.fromEntries(new FormData(form));
    const current = data.runs.filter((run) => !run.beam || !asked.beam || run.beam === Number(asked.beam));
    const chosen = [asked.system, asked.other].flatMap((name) => current.filter((run) => run.system === name));
    const rest = current.filter((run) => asked.show === "all" || (asked.show === "systems" && !run.control));
    const runs = [...new Set([...chosen, ...rest])];
    const scoreOf = (run, row) => run.scores[asked.metric]?.[row] ?? NaN;
    const keyOf = (row) => scoreOf(chosen[0], row) - (chosen[1] ? scoreOf(chosen[1], row) : 0);

    let rows = [...data.posts.keys()];
    for (const word of fold(asked.search).split(/\s+/).filter(Boolean)) {
      const columns = [own, ...runs.map((run) => run.responses)].map(searchable);
      rows = rows.filter((row) => columns.some((texts) => texts[row].includes(word)));
    }
    const metric = data.metrics[asked.metric];
    if (asked.order && metric) {
      const sign = (asked.order === "worst") === (metric.better !== "lower") ? 1 : -1;
      const keys = data.posts.map((_, row) => (Number.isNaN(keyOf(row)) ? Infinity : sign * keyOf(row)));
      rows.sort((a, b) => keys[a] - keys[b] || a - b);
    }
    return { runs, chosen, rows, metric, scoreOf, keyOf };
  }

  function shown(score, sign = "") {
    if (Number.isNaN(score)) return "–";
    return (score < 0 ? "−" : sign) + (Math.abs(score) / 10 ** view.metric.digits).toFixed(view.metric.digits);
  }

  function response(run, row) {
    const parts = [run.responses[row]].flat().map((part, at) => (at % 2 ? element("mark", "", part) : part));
    const remark = !whole(run.responses[row]) ? "blank" : run.unfinished.includes(row) && "unfinished";
    return element(
      "tr",
      view.chosen.includes(run) ? "chosen" : run.control ? "control" : "",
      Object.assign(element("th", "", names.get(run.system).cloneNode(true)), { scope: "row" }),
      element("td", "", element("span", "text", ...parts), remark && element("small", "tag", remark)),
      element("td", "score", shown(view.scoreOf(run, row))),
    );
  }

  function article(row) {
    const paragraphs = (texts) => texts.map((text) => element("p", "text", text));
    const turns = paragraphs(data.contexts[row]);
    const early = turns.length > 4 ? turns.splice(0, turns.length - 3) : [];
    const fewer = early.length > 0 && element("details", "", element("summary", "", `${early.length} earlier turns`), ...early);
    const references = paragraphs(data.references[row]);
    const heading = element("th", "", references.length > 1 ? "References" : "Reference");
    const difference = view.chosen[1] ? ` · difference ${shown(view.keyOf(row), "+")}` : "";
    return element(
      "article",
      "",
      element("p", "note", `Post ${(row + 1).toLocaleString("en")}${difference}`),
      turns.length > 0 && element("div", "context", fewer, ...turns),
      element("h3", "text", data.posts[row]),
      element(
        "table",
        "",
        references.length > 0 && element("tr", "references", heading, element("td", "", ...references), element("td", "")),
        ...view.runs.map((run) => response(run, row)),
      ),
    );
  }

  function draw() {
    const { rows, metric, chosen, keyOf } = view;
    const start = page * data.size;
    const here = rows.slice(start, start + data.size);
    const [from, to, all] = [start + 1, start + here.length, rows.length].map((count) => count.toLocaleString("en"));
    $("#cases").replaceChildren(...here.map(article));
    $("#found").textContent = rows.length ? `Posts ${from} to ${to} of ${all}` : "No post matches.";
    for (const button of document.querySelectorAll(".pager button")) {
      button.disabled = button.dataset.step < 0 ? page === 0 : start + data.size >= rows.length;
    }
    const unscored = data.posts.every((_, row) => Number.isNaN(keyOf(row)));
    const lack = unscored ? ` There is no such score to sort ${chosen.map((run) => run.system).join(" and ")} by.` : "";
    const direction = { lower: " Lower is better.", neither: " Neither way is better: “worst” is the lowest." };
    $("#explanation").textContent = metric ? `${metric.label}: ${metric.description}${direction[metric.better] ?? ""}${lack}` : "";
  }

  function update() {
    [view, page] = [choose(), 0];
    draw();
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", (event) => {
    // Whoever picks a system to sort by means to sort.
    if (["system", "other"].includes(event.target.name)) form.elements.order.value ||= "worst";
    if (!event.isComposing) update();
  });
  form.addEventListener("compositionend", update);
  for (const button of document.querySelectorAll(".pager button")) {
    button.addEventListener("click", () => {
      page += Number(button.dataset.step);
      draw();
      $("#found").scrollIntoView({ block: "nearest" });
    });
  }
  update();
}

if ($("#post-data")) browse(JSON.parse($("#post-data").textContent));
