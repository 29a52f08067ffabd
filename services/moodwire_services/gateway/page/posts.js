// One post with its verdict, and the buttons that correct it.
import { notify, report, request } from "./api.js";
import { LABELS, SHAPES, clock, el, signed } from "./dom.js";

const RIGHT_TO_LEFT = ["ar", "fa", "he", "ur"];
const languageNames = new Intl.DisplayNames("en", { type: "language" });

async function sendLabel(item) {
  const { errors } = await (await request("feedback", { method: "POST", body: { items: [item] } })).json();
  if (errors.length) throw new Error(errors[0].error);
  notify(`Noted as ${item.label}. The model learns from it at once.`);
}

function verdictText({ label, score, corrected, skipped }) {
  if (!label) return `skipped: ${skipped}`;
  return `${SHAPES[label]} ${label} ${corrected ? "(corrected)" : signed(score)}`;
}

// With `topic`, the verdict shown and corrected is the one towards it. A post that is not `stored` is taught by its text.
export function postItem(result, { content = [result.text], topic, stored = true } = {}) {
  const verdict = result.targets.find((target) => target.topic === topic) ?? result;
  const subject = stored ? { post_id: result.id } : { text: result.text };
  const verdictLine = el("span");

  function show(shown) {
    verdictLine.className = `verdict ${shown.label ?? "neutral"}`;
    verdictLine.textContent = verdictText({ skipped: result.skipped, ...shown });
    buttons.forEach((button, i) => (button.ariaPressed = Boolean(shown.corrected) && LABELS[i] === shown.label));
  }

  async function correct(label) {
    await sendLabel({ ...subject, topic: verdict.topic, label });
    show({ label, corrected: true });
  }

  const buttons = LABELS.map((label) => {
    const title = `This is ${label}`;
    const onclick = () => correct(label).catch(report);
    return el("button", { className: label, name: `${result.id} ${label}`, title, ariaLabel: title, onclick }, SHAPES[label]);
  });
  show({ ...verdict, corrected: "uncorrected" in verdict }); // a post is `corrected` if any of its verdicts is

  const time = result.created_at && clock(result.created_at);
  const language = result.lang && languageNames.of(result.lang);
  const about = [time, language, verdict.topic && `towards ${verdict.topic}`, result.copy_of && "a copy"].filter(Boolean).join(" · ");
  // `auto` goes by the first letter, which in an Arabic reply is that of a Latin handle.
  const dir = RIGHT_TO_LEFT.includes(result.lang) ? "rtl" : "auto";
  return el(
    "li",
    { className: "post" },
    about && el("p", { className: "hint" }, about),
    el("p", { className: "text", dir, lang: result.lang ?? "" }, ...content),
    el(
      "div",
      { className: "about" },
      verdictLine,
      verdict.label && el("span", { className: "corrections", role: "group", ariaLabel: "Correct the label" }, ...buttons),
    ),
  );
}
