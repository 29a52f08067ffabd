// Watch terms side by side, their complaints and alerts, and the dialog that edits one.
import { get, report, request } from "./api.js";
import { $, clock, el, mixBar, percent, redraw, signed, sparkline, tone, whole } from "./dom.js";
import { showPosts } from "./feed.js";

const COMPLAINTS_LAST_MS = 20_000;
const complaints = new Map();
let range = {};

// Reading complaints is the dearest query, so each refresh renews only the stalest few.
async function renewComplaints(terms) {
  const stale = ({ name }) => Date.now() - (complaints.get(`${range.window} ${name}`)?.at ?? 0) > COMPLAINTS_LAST_MS;
  for (const { name } of terms.filter(stale).slice(0, 3)) {
    const key = `${range.window} ${name}`;
    const { items } = await get("terms", { ...range, topic: name, label: "negative", limit: 4 });
    complaints.set(key, { items, at: items.length ? Date.now() : Date.now() - 0.75 * COMPLAINTS_LAST_MS });
  }
}

async function addSpelling({ name, spellings, exclude }, spelling) {
  await request(`watch/${encodeURIComponent(name)}`, { method: "PUT", body: { spellings: [...spellings, spelling], exclude } });
  complaints.clear();
  await refreshWatch();
}

const suggestionText = (spelling) => ["Add ", el("bdi", {}, spelling)];

function card(term, summary) {
  const { name } = term;
  const suggestions = term.suggestions.map((suggestion) => {
    const onclick = () => addSpelling(term, suggestion.spelling).catch(report);
    return el("button", { name: `${name} add ${suggestion.spelling}`, onclick }, ...suggestionText(suggestion.spelling));
  });
  const chips = (complaints.get(`${range.window} ${name}`)?.items ?? []).map(({ term: phrase }) => {
    const onclick = () => showPosts(`${name}: “${phrase}”`, { topic: name, label: "negative", copies: "exclude", q: `"${phrase}"` });
    return el("button", { name: `${name} ${phrase}`, dir: "auto", onclick }, phrase);
  });
  return el(
    "li",
    { className: "term" },
    el(
      "div",
      { className: "title" },
      el("h3", {}, el("button", { className: "plain", name, onclick: () => showPosts(name, { topic: name }) }, name)),
      el("button", { name: `edit ${name}`, ariaLabel: `Edit ${name}`, onclick: () => edit(term) }, "Edit"),
    ),
    el(
      "p",
      {},
      el("span", { className: `score ${tone(summary.mean_score)}` }, signed(summary.mean_score)),
      el("span", { className: "hint" }, ` from ${whole(summary.count)} posts`),
    ),
    summary.count && mixBar(summary),
    summary.count && sparkline(summary.series.map((point) => point.mean_score), -1, 1),
    chips.length && el("p", { className: "hint" }, "Complaints"),
    el("div", { className: "chips" }, ...chips),
    suggestions.length && el("p", { className: "hint" }, "It may be missing these"),
    suggestions.length && el("div", { className: "chips" }, ...suggestions),
  );
}

// For each kind of alert: how it is shown, and the filters of the posts behind it.
const ALERT_KINDS = {
  mood: ({ topic, since, negative_share, baseline_share }) => ({
    title: el("b", { className: "negative" }, `▼ ${topic}`),
    figures: ` turned at ${clock(since)}: ${percent(negative_share, 1)} negative, up from ${percent(baseline_share, 1)}`,
    filters: { topic, label: "negative" },
  }),
  volume: ({ topic, since, count, expected_count }) => ({
    title: el("b", {}, `↗ ${topic}`),
    figures: ` surged at ${clock(since)}: ${whole(count)} posts, where about ${whole(Math.round(expected_count))} were expected`,
    filters: { topic },
  }),
  topic: ({ topic, topic_id, since, count }) => ({
    title: el("b", {}, `↗ ${topic}`),
    figures: ` broke out at ${clock(since)}: ${whole(count)} posts`,
    filters: { topic_id },
  }),
};

function alertItem(alert) {
  const { title, figures, filters } = ALERT_KINDS[alert.kind](alert);
  const name = [alert.topic, filters.label, `from ${clock(alert.since)}`].filter(Boolean).join(", ");
  const onclick = () => showPosts(name, { ...filters, copies: "exclude", since: alert.since, until: alert.lasted_until });
  return el("li", {}, el("button", { name: `alert ${alert.id}`, onclick }, title, figures));
}

export async function refreshWatch(newRange = range) {
  range = newRange;
  const [{ items: terms }, { items: alerts }] = await Promise.all([get("watch"), get("alerts", { ...range, limit: 5 })]);
  $("alerts-section").hidden = !alerts.length;
  redraw($("alerts"), alerts.map(alertItem));
  const summaries = await Promise.all(terms.map(({ name }) => get("sentiment", { ...range, topic: name })));
  await renewComplaints(terms);
  redraw($("watch"), terms.map((term, i) => card(term, summaries[i])), "Add a brand or subject to follow its mood and complaints.");
}

const phrases = (id) => $(id).value.split(/[,،]/).map((phrase) => phrase.trim()).filter(Boolean);
const termPath = () => `watch/${encodeURIComponent($("term-name").value.trim())}`;
const showFailure = (error) => $("term-outcome").replaceChildren(el("p", { className: "negative" }, error.message));

function edit({ name = "", spellings = [], exclude = [] } = {}) {
  Object.assign($("term-name"), { value: name, readOnly: Boolean(name) });
  $("term-spellings").value = spellings.join(", ");
  $("term-exclude").value = exclude.join(", ");
  $("term-delete").hidden = !name;
  $("term-outcome").replaceChildren();
  $("term-dialog").showModal();
}

async function save() {
  const body = { spellings: phrases("term-spellings"), exclude: phrases("term-exclude") };
  const saved = await (await request(termPath(), { method: "PUT", body })).json();
  const suggestions = saved.suggestions.map(({ spelling, posts }) => {
    const onclick = () => {
      $("term-spellings").value = [...phrases("term-spellings"), spelling].join(", ");
      save().catch(showFailure);
    };
    return el("button", { type: "button", onclick }, ...suggestionText(spelling), ` (${whole(posts)})`);
  });
  $("term-name").readOnly = true;
  $("term-delete").hidden = false;
  $("term-outcome").replaceChildren(
    el("p", {}, `Saved. It matches ${whole(saved.matches)} of the newest ${whole(saved.posts_searched)} posts.`),
    ...saved.examples.slice(0, 3).map(({ text }) => el("p", { className: "hint", dir: "auto" }, text.slice(0, 200))),
    el("div", { className: "chips" }, ...suggestions),
  );
  complaints.clear();
  await refreshWatch();
}

$("add-term").onclick = () => edit();
$("term-close").onclick = () => $("term-dialog").close();
$("term-delete").onclick = () => request(termPath(), { method: "DELETE" }).then(() => $("term-dialog").close()).then(refreshWatch).catch(showFailure);
$("term-form").onsubmit = (event) => {
  event.preventDefault();
  save().catch(showFailure);
};
