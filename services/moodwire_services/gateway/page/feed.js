// The newest posts of whatever is in focus. It asks for a page at a time, so a flood costs the browser nothing.
import { get, report, request } from "./api.js";
import { $, el, redraw } from "./dom.js";
import { postItem } from "./posts.js";

let focus = {};
let range = {};
let paused = false;
let asked = 0;

const query = () => ({ ...(focus.since ? {} : range), q: $("words").value.trim(), ...focus });

async function load() {
  const turn = ++asked;
  const { items } = await get("posts", { ...query(), limit: 30 });
  if (turn === asked) redraw($("feed"), items.map((post) => postItem(post, { topic: focus.topic })), "No posts match.");
}

export async function refreshFeed(newRange) {
  const changed = newRange.window !== range.window;
  range = newRange;
  // It holds still under the pointer or the keyboard, so that a post can be read and corrected.
  if (changed || !(paused || $("feed").matches(":hover, :has(:focus-visible)") || $("feed").scrollTop)) await load();
}

export function showPosts(name, filters) {
  focus = filters;
  $("focus").hidden = !name;
  $("focus-name").textContent = name;
  $("feed").scrollTop = 0;
  $("feed-title").focus();
  load().catch(report);
}

async function download() {
  const href = URL.createObjectURL(await (await request("posts.csv", { query: query() })).blob());
  el("a", { href, download: "moodwire-posts.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

$("unfocus").onclick = () => showPosts("", {});
$("download").onclick = () => download().catch(report);
$("pause").onclick = () => {
  paused = !paused;
  $("pause").ariaPressed = paused;
  $("pause").textContent = paused ? "Resume" : "Pause";
};
$("search").onsubmit = (event) => {
  event.preventDefault();
  load().catch(report);
};
