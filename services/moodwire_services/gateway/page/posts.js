// One post with its verdict, and the buttons that correct it.
import { notify, report, request } from "./api.js";
import { LABELS, SHAPES, clock, el, signed } from "./dom.js";

const corrected = new Map(); // by text and topic: the label given here, and its id in the log

async function correct(key, item, buttons) {
  const earlier = corrected.get(key);
  if (earlier?.label === item.label) return;
  const { ids, errors } = await (await request("feedback", { method: "POST", body: { items: [item] } })).json();
  if (errors.length) throw new Error(errors[0].error);
  corrected.set(key, { label: item.label, id: ids[0] });
  buttons.forEach((button, i) => (button.ariaPressed = LABELS[i] === item.label));
  notify(`Noted as ${item.label}. The model learns from it at once.`);
  if (earlier) await request(`feedback/${encodeURIComponent(earlier.id)}`, { method: "DELETE" });
}

// With `topic`, the verdict shown and corrected is the one towards it.
export function postItem(result, { content = [result.text], topic } = {}) {
  const verdict = result.targets.find((target) => target.topic === topic) ?? result;
  const key = JSON.stringify([result.text, verdict.topic]);
  const buttons = LABELS.map((label) =>
    el(
      "button",
      {
        className: label,
        name: `${result.id} ${label}`,
        title: `This is ${label}`,
        ariaLabel: `This is ${label}`,
        ariaPressed: corrected.get(key)?.label === label,
        onclick: () => correct(key, { text: result.text, topic: verdict.topic, label }, buttons).catch(report),
      },
      SHAPES[label],
    ),
  );
  const said = verdict.label ? `${SHAPES[verdict.label]} ${verdict.label} ${signed(verdict.score)}` : `skipped: ${result.skipped}`;
  const about = [result.created_at && clock(result.created_at), verdict.topic && `towards ${verdict.topic}`].filter(Boolean).join(" · ");
  return el(
    "li",
    { className: "post" },
    about && el("p", { className: "hint" }, about),
    el("p", { className: "text", dir: "auto" }, ...content),
    el(
      "div",
      { className: "about" },
      el("span", { className: `verdict ${verdict.label ?? "neutral"}` }, said),
      verdict.label && el("span", { className: "corrections", role: "group", ariaLabel: "Correct the label" }, ...buttons),
    ),
  );
}
