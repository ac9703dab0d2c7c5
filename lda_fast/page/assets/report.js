// The lists, tables and controls. Users' text only ever goes into text nodes.

const MEASURES = {
  share: ["Size", "The topic's share of the tokens."],
  npmi: ["NPMI", "How often its top ten words occur near each other, from -1 to 1. Higher is better."],
  tokens: ["Tokens", "The tokens that are assigned to it."],
  document_entropy: ["Document entropy", "Low if a few documents hold most of its tokens."],
  "word-length": ["Word length", "The mean length of its top words. Long words tend to be specific."],
  coherence: ["Coherence", "MALLET's: how often its top words share a document within the topic. Nearer 0 is better."],
  uniform_dist: ["From uniform", "Its distance from an even spread over all words. High is specific."],
  corpus_dist: ["From corpus", "Its distance from the corpus as a whole. Low marks a background topic."],
  eff_num_words: ["Effective words", "How many equally likely words would be as varied."],
  "token-doc-diff": ["Token-document gap", "High if a top word owes its place to bursts in a few documents."],
  rank_1_docs: ["Rank\u00a01", "Of the documents that have it, the share in which it is the largest topic."],
  allocation_ratio: ["Allocation ratio", "Documents with at least 50% of it, over those with at least 2%."],
  allocation_count: ["Allocation count", "Of the documents that have it, the share with at least 30%."],
  exclusivity: ["Exclusivity", "How far its top words belong to no other topic. Higher is more distinct."],
};
const TRACES = { log_likelihood_per_token: "Log-likelihood per token", alpha_sum: "Sum of alpha", beta: "Beta" };

const byId = (id) => document.getElementById(id);
const scores = { number: numbers, share: topics.map((topic) => topic.share), ...content.scores };
const sorted = (name, sign) => [...numbers].sort((a, b) => sign * ((scores[name][a] ?? -1e30) - (scores[name][b] ?? -1e30)));
const bySize = sorted("share", -1);
const state = { tab: "topics", topic: bySize[0], sortBy: "number", sign: 1 };
const folded = (text) => text.normalize("NFKC").toLowerCase();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== null));
  return made;
}
const tinted = (k, made) => (made.style.setProperty("--hue", hue(k)), made);
const span = (className, ...children) => element("span", { className }, ...children);
const badge = (k) => tinted(k, span("badge", String(k)));
const fact = (...children) => element("span", {}, ...children);
const bold = (text) => element("b", {}, text);
const chip = (k, text) => tinted(k, element("button", { className: "chip", onclick: () => openTopic(k) }, badge(k), span("clip", text)));

function go(tab, topic = state.topic) {
  location.hash = `${tab}-${topic}`;
}

function openTopic(k) {
  go("topics", k);
}

function show() {
  const [, tab, number] = location.hash.match(/^#(\w+)-(\d+)$/) ?? [];
  const tabs = [...document.querySelectorAll("[role=tab]")];
  state.tab = tabs.some((button) => button.dataset.tab === tab) ? tab : "topics";
  state.topic = number < topics.length ? Number(number) : bySize[0];
  for (const button of tabs) button.setAttribute("aria-selected", button.dataset.tab === state.tab);
  for (const panel of document.querySelectorAll("main")) panel.hidden = panel.id !== state.tab;
  if (state.tab === "topics") showTopic();
  if (state.tab === "diagnostics") showScores();
  drawCharts();
}

function drawCharts() {
  if (!window.Plotly) return;
  if (state.tab === "topics") {
    drawMap(byId("map"), state.topic, openTopic);
    content.prevalence.forEach((column, c) => drawTrend(byId(`trend-${c}`), column, state.topic));
  } else if (state.tab === "prevalence") {
    const column = content.prevalence[byId("column").value];
    const rest = column.left_out ? ` Not shown: ${column.left_out.toLocaleString("en")} documents in smaller groups, or with no value.` : "";
    byId("overview-note").textContent = drawOverview(byId("overview"), column, openTopic) + rest;
  } else {
    for (const [name, title] of Object.entries(TRACES)) drawTrace(byId(name), content.history[name], title);
  }
}

// For each topic that matches: how well, and why.
function search(query) {
  const found = new Map();
  const add = (k, score, why) => found.set(k, { score: score + (found.get(k)?.score ?? 0), why: found.get(k)?.why ?? why });
  const terms = query.split(/\s+/);
  for (const term of new Set([terms.join("_"), ...terms])) {
    const exact = content.index.filter(([word]) => folded(word) === term);
    const entries = exact.length ? exact : content.index.filter(([word]) => folded(word).startsWith(term)).slice(0, 3);
    for (const [word, ...pairs] of entries) {
      for (let i = 0; i < pairs.length; i += 2) add(pairs[i], pairs[i + 1], `has ${pairs[i + 1]}% of “${word}”`);
    }
  }
  topics.forEach((topic, k) => {
    if (String(k) === query || folded(topic.name ?? "").includes(query)) add(k, 1000, "by number or name");
    if (topic.top.some((word) => terms.includes(folded(word)))) add(k, 1, "among its top words");
    const texts = (content.documents[k] ?? []).map((doc) => [doc.text.filter((_, i) => i % 2 === 0).join(""), ...doc.fields.map((field) => field[1])]);
    const n = texts.filter((parts) => folded(parts.join("\n")).includes(query)).length;
    if (n) add(k, n / 20, `in ${n} of its top documents`);
  });
  return found;
}

function showList() {
  const query = folded(byId("search").value).trim();
  const found = query ? search(query) : null;
  const order = byId("order").value;
  const listed = found ? [...found.keys()].sort((a, b) => found.get(b).score - found.get(a).score) : sorted(order, order === "number" ? 1 : -1);
  byId("found").textContent = found ? `${found.size || "No"} ${found.size === 1 ? "topic matches" : "topics match"}` : "";
  const row = (k) => {
    const below = found ? element("small", { className: "why clip" }, found.get(k).why) : span("bar");
    if (!found) below.style.width = `${(100 * topics[k].share) / topics[bySize[0]].share}%`;
    const size = element("small", {}, percent(topics[k].share));
    const button = element("button", { value: k, title: caption(k, 10), onclick: () => openTopic(k) }, badge(k), span("clip", caption(k, 10)), size, below);
    return element("li", {}, tinted(k, button));
  };
  byId("topic-list").replaceChildren(...listed.map(row));
  markChosen();
}

function markChosen() {
  const list = byId("topic-list");
  for (const button of list.querySelectorAll("button")) {
    const chosen = Number(button.value) === state.topic;
    button.setAttribute("aria-current", chosen);
    const top = button.offsetTop - list.scrollTop;
    if (chosen && (top < 0 || top > list.clientHeight - 20)) list.scrollTop = button.offsetTop - list.clientHeight / 2;
  }
}

function showTopic() {
  const k = state.topic;
  const npmi = scores.npmi?.[k] ?? null;
  tinted(k, byId("topic"));
  byId("topic-head").replaceChildren(
    element("h2", {}, badge(k), topics[k].name ?? topics[k].top.slice(0, 5).join(", ")),
    element(
      "p",
      { className: "facts" },
      fact(bold(percent(topics[k].share)), " of the tokens"),
      npmi === null ? null : fact("coherence ", bold(npmi.toFixed(3))),
      topics[k].near.length ? "most like" : null,
      ...topics[k].near.map((j) => chip(j, caption(j, 2))),
    ),
  );
  showWords();
  byId("documents")?.replaceChildren(...content.documents[k].map(documentItem));
  markChosen();
}

function showWords() {
  const { words, inside, overall, share } = topics[state.topic];
  const weight = Number(byId("relevance").value);
  const relevance = (i) => Math.log(inside[i]) - (1 - weight) * Math.log(overall[i]);
  const shown = words.map((_, i) => i).sort((a, b) => relevance(b) - relevance(a)).slice(0, content.words_shown);
  const widest = Math.max(...shown.map((i) => overall[i]));
  const row = (i) => {
    const part = Math.min((share * inside[i]) / overall[i], 1);
    const own = span("own");
    const all = span("all", own);
    own.style.width = `${100 * part}%`;
    all.style.width = `${(100 * overall[i]) / widest}%`;
    const title = `${words[i]}: ${percent(inside[i])} of this topic, which has ${percent(part)} of the word`;
    return element("li", { title }, span("clip", words[i]), all);
  };
  byId("weight").value = `λ = ${weight.toFixed(1)}`;
  byId("words").replaceChildren(...shown.map(row));
}

function documentItem(doc) {
  const excerpt = element("p", { className: "excerpt", dir: "auto" });
  for (let i = 0; i < doc.text.length; i += 2) {
    const [text, k] = doc.text.slice(i, i + 2);
    excerpt.append(k < 0 ? text : tinted(k, element("mark", { className: k === state.topic ? "chosen" : "", title: `${k}: ${caption(k, 5)}` }, text)));
  }
  const facts = element(
    "p",
    { className: "facts" },
    fact(bold(`Document ${doc.number}`)),
    ...doc.fields.map(([name, value]) => fact(`${name} `, bold(value))),
    ...doc.topics.filter(([k, share]) => k === state.topic || share >= 0.05).map(([k, share]) => chip(k, `${Math.round(100 * share)}% ${caption(k, 2)}`)),
  );
  return element("li", {}, facts, excerpt);
}

function showScores() {
  const names = Object.keys(MEASURES).filter((name) => name in scores);
  const heading = (name) => {
    const onclick = () => {
      state.sign = state.sortBy === name ? -state.sign : name === "number" ? 1 : -1;
      state.sortBy = name;
      showScores();
    };
    const [text, title] = MEASURES[name] ?? ["Topic", ""];
    const cell = element("th", { title }, element("button", { onclick }, text));
    if (state.sortBy === name) cell.setAttribute("aria-sort", state.sign > 0 ? "ascending" : "descending");
    return cell;
  };
  const format = (name) => {
    const largest = Math.max(...scores[name].map(Math.abs));
    const digits = name === "tokens" || largest >= 100 ? 0 : largest >= 2 ? 2 : 3;
    const style = new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
    return (k) => (scores[name][k] === null ? "–" : name === "share" ? percent(scores[name][k]) : style.format(scores[name][k]));
  };
  const formats = names.map(format);
  const row = (k) => element("tr", { onclick: () => openTopic(k) }, element("td", {}, chip(k, caption(k, 4))), ...formats.map((text) => element("td", {}, text(k))));
  byId("scores").replaceChildren(
    element("thead", {}, element("tr", {}, ...["number", ...names].map(heading))),
    element("tbody", {}, ...sorted(state.sortBy, state.sign).map(row)),
  );
  byId("meanings").replaceChildren(...names.map((name) => element("div", {}, element("dt", {}, MEASURES[name][0]), element("dd", {}, MEASURES[name][1]))));
}

const chart = (id) => element("div", { id, className: "chart" });
byId("traces").append(...Object.keys(TRACES).map(chart));
content.prevalence.forEach((column, c) => {
  const note = element("p", { className: "note" }, `Mean share of a document${column.period ? ` in each ${column.period}` : ""}, with 95% intervals.`);
  byId("trends").append(element("section", { className: "card" }, element("h3", {}, `By ${column.name}`), chart(`trend-${c}`), note));
});
for (const button of document.querySelectorAll("[role=tab]")) button.onclick = () => go(button.dataset.tab);
byId("search").oninput = byId("order").onchange = showList;
byId("search").onkeydown = ({ key }) => key === "Enter" && byId("topic-list").querySelector("button")?.click();
byId("relevance").oninput = showWords;
byId("column").onchange = matchMedia("(prefers-color-scheme: dark)").onchange = window.onload = drawCharts;
window.onhashchange = () => {
  show();
  if (byId("topic-head").getBoundingClientRect().top < 0) byId("topic-head").scrollIntoView();
};
showList();
show();
