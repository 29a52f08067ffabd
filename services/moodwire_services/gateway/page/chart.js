// Positive posts rise from the line and negative ones hang from it, so the picture needs no colour.
import { $, LABELS, clock, signed, whole } from "./dom.js";

const HINT = "Click a bar to see the posts behind it.";
const colour = (name) => () => getComputedStyle(document.body).getPropertyValue(`--${name}`);

export function sentimentChart(onPick) {
  const box = $("chart");
  let summary = null;
  let at = null;

  function read(index) {
    at = index;
    const point = summary?.series[index];
    const counts = point && LABELS.map((label) => `${whole(point.counts[label])} ${label}`).join(", ");
    $("chart-reading").textContent = point ? `${clock(point.start)}: ${counts}; mean ${signed(point.mean_score)}` : HINT;
  }

  function pick() {
    const point = summary?.series[at];
    if (point) onPick(point.start, new Date(Date.parse(point.start) + 1000 * summary.interval_seconds).toISOString());
  }

  const bars = (label) => ({ fill: colour(label), width: 0, points: { show: false }, paths: uPlot.paths.bars({ size: [0.8, 40], align: 0 }) });
  const axis = { stroke: colour("quiet"), grid: { stroke: colour("line"), width: 1 }, ticks: { show: false } };
  const halfStep = () => (summary?.interval_seconds ?? 60) / 2;
  // From the data, since uPlot stretches the range of a single point over years.
  const timeRange = ({ data: [times] }) => (times.length ? [times[0] - halfStep(), times.at(-1) + halfStep()] : [null, null]);
  const plot = new uPlot(
    {
      width: box.clientWidth,
      height: box.clientHeight,
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, points: { show: false } },
      scales: { x: { range: timeRange }, y: { range: (_, low, high) => [1.1 * Math.min(low, -1), 1.1 * Math.max(high, 1)] } },
      axes: [
        { ...axis, grid: { show: false }, space: 80, size: 42 },
        { ...axis, size: 42, values: (_, ticks) => ticks.map((n) => (n % 1 ? "" : Math.abs(n).toLocaleString([], { notation: "compact" }))) },
      ],
      series: [{}, bars("positive"), bars("negative")],
      hooks: { setCursor: [({ cursor }) => cursor.idx !== at && read(cursor.idx)] },
    },
    [[], [], []],
    box,
  );
  plot.over.addEventListener("click", (event) => {
    read(plot.posToIdx(event.offsetX));
    pick();
  });
  box.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.key === "Enter") pick();
    if (!step || !summary) return;
    event.preventDefault();
    const index = Math.min(Math.max((at ?? summary.series.length) + step, 0), summary.series.length - 1);
    plot.setCursor({ left: plot.valToPos(plot.data[0][index], "x"), top: 0 });
  });
  new ResizeObserver(() => box.clientWidth && plot.setSize({ width: box.clientWidth, height: box.clientHeight })).observe(box);
  read(null);

  return (latest) => {
    summary = latest;
    const column = (value) => summary.series.map(value);
    plot.setData([column((p) => Date.parse(p.start) / 1000), column((p) => p.counts.positive), column((p) => -p.counts.negative)]);
  };
}
