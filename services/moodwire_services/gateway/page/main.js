import { get, report } from "./api.js";
import { sentimentChart } from "./chart.js";
import { $, LABELS, clock, el, mixBar, percent, redraw, signed, sparkline, tone, whole } from "./dom.js";
import { refreshFeed, showPosts } from "./feed.js";
import "./try.js";
import { refreshWatch } from "./watch.js";

const HOUR_MS = 3_600_000;
const drawChart = sentimentChart((since, until) => showPosts(`From ${clock(since)} to ${clock(until)}`, { since, until }));
const range = () => ({ window: $("range").value });
const readings = [];
let rangeWasChosen = false;

async function refreshStatus() {
  const { stored, now, since, until } = await get("status");
  readings.splice(0, readings.length - 4);
  readings.push({ stored, at: Date.parse(now) });
  const seconds = (Date.parse(now) - readings[0].at) / 1000;
  const rate = (stored - readings[0].stored) / seconds;
  $("rate").textContent = seconds ? rate.toLocaleString([], { maximumFractionDigits: rate < 10 ? 1 : 0 }) : "–";
  // Until someone chooses, show where the posts are: a replayed archive is years from now.
  const isLive = Date.parse(now) - Date.parse(until) < HOUR_MS && Date.parse(now) - Date.parse(since) > HOUR_MS;
  if (!rangeWasChosen) $("range").value = isLive ? "1h" : "";
}

async function refreshOverview() {
  const summary = await get("sentiment", range());
  $("count").textContent = whole(summary.count);
  $("mean").textContent = signed(summary.mean_score);
  for (const label of LABELS) $(`share-${label}`).textContent = percent(summary.counts[label], summary.count - summary.skipped);
  $("empty").hidden = summary.count > 0;
  $("chart").hidden = $("chart-reading").hidden = !summary.count;
  drawChart(summary);
}

function topicItem(topic) {
  const volumes = topic.series.slice(0, topic.series.length > 2 ? -1 : undefined).map((point) => point.count); // the last is unfinished
  const title = el("span", {}, el("b", { dir: "auto" }, topic.name), topic.trending && el("span", { className: "badge" }, "↗ trending"));
  title.append(el("span", { className: "hint", dir: "auto" }, topic.terms.join(", ")));
  const row = el(
    "button",
    { className: "topic", name: `topic ${topic.id}`, onclick: () => showPosts(`Topic: ${topic.name}`, { topic_id: topic.id }) },
    title,
    sparkline(volumes, 0, Math.max(...volumes)),
    el("span", { className: "number", title: "Posts" }, whole(topic.count)),
    mixBar(topic),
    el("span", { className: `number ${tone(topic.mean_score)}`, title: "Mean score" }, signed(topic.mean_score)),
  );
  return el("li", {}, row);
}

async function refreshTopics() {
  const { items } = await get("topics", { ...range(), sort: "trend", limit: 10, posts: false });
  redraw($("topics"), items.map(topicItem), "Topics appear here once several posts share a subject.");
}

const parts = [
  [refreshOverview, 2000],
  [() => refreshFeed(range()), 1500],
  [refreshTopics, 3000],
  [() => refreshWatch(range()), 4000],
];

// Each waits for its own last answer, so a busy server is never asked twice at once.
async function keepUp(refresh, pause) {
  await refresh().catch(report);
  do await new Promise((resolve) => setTimeout(resolve, pause));
  while (document.hidden);
  keepUp(refresh, pause);
}

$("empty-commands").textContent = `moodwire publish posts.csv --url ${location.origin}\nmoodwire follow bluesky --keyword coffee --url ${location.origin}`;
$("range").onchange = () => {
  rangeWasChosen = true;
  for (const [refresh] of parts) refresh().catch(report);
};
await refreshStatus().catch(report);
for (const part of [[refreshStatus, 1000], ...parts]) keepUp(...part);
