// Scoring typed text, with the deciding words marked.
import { report, request } from "./api.js";
import { $, el } from "./dom.js";
import { postItem } from "./posts.js";

let timer;
let asked = 0;

function marked(text, words) {
  const characters = [...text]; // the offsets count code points
  const parts = [];
  let at = 0;
  for (const { start, end } of words.toSorted((a, b) => a.start - b.start)) {
    parts.push(characters.slice(at, start).join(""), el("mark", {}, characters.slice(start, end).join("")));
    at = end;
  }
  return [...parts, characters.slice(at).join("")];
}

async function score() {
  const turn = ++asked;
  const body = { text: $("try-text").value, topic: $("try-topic").value };
  if (!body.text.trim()) return $("try-result").replaceChildren();
  const result = await (await request("sentiment", { method: "POST", query: { explain: true }, body })).json();
  const item = postItem({ ...result, text: body.text }, { content: marked(body.text, result.explanation), stored: false });
  if (turn === asked) $("try-result").replaceChildren(el("ul", {}, item));
}

$("try").oninput = $("try").onsubmit = (event) => {
  event.preventDefault();
  clearTimeout(timer);
  timer = setTimeout(() => score().catch(report), 200);
};
