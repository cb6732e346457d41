// Cards with figures and a plot: of the last minute, or of a whole sale. Only this file knows Chart.js.
/* global Chart */

import { h, setText } from "/common/dom.js";
import { formatCount, formatMeasure } from "/common/format.js";
import { locale } from "/common/language.js";
import { t } from "./words.js";

const WINDOW_S = 60;
const DAY_MS = 86_400_000;

/** @typedef {{label: string, colour: string}} Series the colour is a custom property of base.css */

const axisNumbers = new Intl.NumberFormat(locale, { notation: "compact" });

/** @param {string} name */
const colourOf = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/**
 * @param {boolean} stacked
 * @param {(x: number) => string} describeX
 */
function optionsFor(stacked, describeX) {
  const ticks = { color: () => colourOf("faint"), font: { size: 11, family: getComputedStyle(document.body).fontFamily } };
  return {
    animation: false,
    maintainAspectRatio: false,
    locale,
    interaction: { mode: "index", intersect: false },
    elements: { point: { radius: 0 }, line: { borderWidth: 2, borderJoinStyle: "round", cubicInterpolationMode: "monotone" } },
    plugins: { legend: { display: false }, tooltip: { callbacks: { title: (/** @type {any[]} */ [item]) => describeX(item.parsed.x) } } },
    scales: {
      x: { type: "linear", grid: { display: false, drawBorder: false }, ticks: { ...ticks, maxRotation: 0, align: "inner", callback: describeX } },
      y: { stacked, min: 0, suggestedMax: 4, grid: { color: () => colourOf("well"), drawBorder: false, drawTicks: false }, ticks: { ...ticks, padding: 6, maxTicksLimit: 5, precision: 0, callback: axisNumbers.format } },
    },
  };
}

/**
 * @param {string} title
 * @param {Series[]} series
 * @param {AbortSignal} signal
 * @param {{name: string, describeX: (x: number) => string, stacked?: boolean}} drawing
 */
function plotCard(title, series, signal, { name, describeX, stacked = false }) {
  const canvas = h("canvas", { role: "img", "aria-label": name });
  const figures = series.map(() => h("dd", {}, "–"));
  const legend = series.map(({ label, colour }, i) => h("div", { "data-colour": colour }, h("dt", {}, label), figures[i]));
  const element = h("section", { class: "card plot", "aria-label": title },
    h("h2", {}, title), h("dl", {}, ...legend), h("div", { class: "canvas" }, canvas));
  const datasets = series.map(({ label, colour }, i) => ({
    label,
    data: /** @type {{x: number, y: number | null}[]} */ ([]),
    borderColor: () => colourOf(colour),
    backgroundColor: () => colourOf(colour) + (stacked ? "80" : "1f"),
    fill: stacked && i > 0 ? "-1" : "origin",
  }));
  const chart = new Chart(canvas, { type: "line", data: { datasets }, options: optionsFor(stacked, describeX) });
  signal.addEventListener("abort", () => chart.destroy());

  /** @type {(min: number, max: number, steps: number) => void} */
  function span(min, max, steps) {
    Object.assign(chart.options.scales.x, { min, max });
    chart.options.scales.x.ticks.count = steps + 1;
    chart.update();
  }
  return { element, figures, datasets, span };
}

/**
 * Counts for each step of time, under their totals.
 * @param {string} title
 * @param {Series[]} series
 * @param {AbortSignal} signal
 */
export function historyPlot(title, series, signal) {
  let format = new Intl.DateTimeFormat(locale);
  const { element, figures, datasets, span } = plotCard(title, series, signal, { name: title, describeX: (timeMs) => format.format(timeMs) });
  const caption = h("small");
  element.classList.add("whole");
  element.append(caption);

  /**
   * @param {{timeMs: number, values: number[]}[]} samples in order; a step without one had nothing
   * @param {number} stepMs
   * @param {string} words
   */
  function show(samples, stepMs, words) {
    const valuesAt = new Map(samples.map(({ timeMs, values }) => [timeMs, values]));
    const times = [...new Set(samples.flatMap(({ timeMs }) => [timeMs - stepMs, timeMs, timeMs + stepMs]))].sort((a, b) => a - b);
    const [first, last] = [times[0] ?? 0, times.at(-1) ?? 0];
    format = new Intl.DateTimeFormat(locale, last - first > DAY_MS ? { dateStyle: "short", timeStyle: "short" } : { timeStyle: "medium" });
    datasets.forEach((dataset, i) => {
      Object.assign(dataset, { stepped: true, data: times.map((x) => ({ x, y: valuesAt.get(x)?.[i] ?? 0 })) });
      setText(figures[i], formatCount(samples.reduce((sum, { values }) => sum + values[i], 0)));
    });
    element.classList.toggle("blank", samples.length === 0);
    setText(caption, words);
    span(first, last, innerWidth < 640 ? 1 : 4);
  }
  return { element, show };
}

/**
 * The latest figures, and their last minute.
 * @param {string} title
 * @param {Series[]} series
 * @param {AbortSignal} signal
 * @param {boolean} [stacked]
 */
export function plot(title, series, signal, stacked) {
  const age = (/** @type {number} */ x) => (Math.round(x) ? t("secondsAgo", { count: String(-Math.round(x)) }) : t("now"));
  const { element, figures, datasets, span } = plotCard(title, series, signal, { name: t("plotOf", { title }), describeX: age, stacked });
  const draw = () => span(-WINDOW_S, 0, 2);
  /** @type {{timeS: number, values: (number | null)[]}[]} */
  let samples = [];

  /**
   * @param {string} time the server's
   * @param {(number | null)[]} values one for each series; null leaves a gap
   */
  function add(time, values) {
    const nowS = Date.parse(time) / 1000;
    // One sample beyond the edge, so that the line reaches it.
    samples = [...samples.filter(({ timeS }) => timeS < nowS && timeS > nowS - WINDOW_S - 2), { timeS: nowS, values }];
    values.forEach((value, i) => {
      datasets[i].data = samples.map((sample) => ({ x: sample.timeS - nowS, y: sample.values[i] }));
      setText(figures[i], value === null ? "–" : formatMeasure(value));
    });
    draw();
  }

  /** Leaves a gap from the last sample to the next. */
  function interrupt() {
    const last = samples.at(-1);
    if (last?.values.some((value) => value !== null)) samples.push({ timeS: last.timeS, values: series.map(() => null) });
    figures.forEach((figure) => setText(figure, "–"));
  }
  draw();
  return { element, add, interrupt };
}
