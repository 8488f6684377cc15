// A chart over time. Points are [seconds, value], and a null value is a gap.
import { card, clock, el, number, svg } from "./dom.js";

const HEIGHT = 170, LEFT = 46, RIGHT = 10, TOP = 8, BOTTOM = 20;
const TICK_MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360];

function ruleStep(highest, integral) {
  const rough = (highest || 1) / 4, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((multiple) => multiple * power >= rough) ?? 10);
  return integral ? Math.max(step, 1) : step;
}

function trace(points, x, y, stepped) {
  let path = "", drawing = false;
  for (const [time, value] of points) {
    if (drawing && stepped) path += `H${x(time)}`;
    if (value !== null) path += `${drawing ? "L" : "M"}${x(time)} ${y(value)}`;
    drawing = value !== null;
  }
  return path;
}

function axes({ from, to, format = number }, width, x, y, step, top) {
  const parts = [];
  for (let i = 0; i * step <= top * 1.001; i++) {
    parts.push(svg("path", { class: "rule", d: `M${LEFT} ${y(i * step)}H${width - RIGHT}` }),
      svg("text", { x: LEFT - 6, y: y(i * step) + 4, "text-anchor": "end" }, format(i * step)));
  }
  const every = 60 * (TICK_MINUTES.find((minutes) => (to - from) / 60 / minutes < width / 75) ?? 720);
  for (let time = Math.ceil(from / every) * every; time <= to && x(time) < width - 20; time += every)
    parts.push(svg("text", { x: x(time), y: HEIGHT - 4, "text-anchor": "middle" }, clock(time)));
  return parts;
}

function draw(options, width) {
  const { from, to, now, lines, band = [], marks = [], title } = options;
  const highs = band.map(([time, , high]) => [time, high]), lows = band.map(([time, low]) => [time, low]);
  const highest = [...lines.flatMap((line) => line.points), ...highs]
    .reduce((most, [, value]) => Math.max(most, value), 0);
  const step = ruleStep(highest, options.integral), top = Math.max(Math.ceil(highest / step), 1) * step;
  const x = (time) => +(LEFT + Math.max(time - from, 0) / (to - from) * (width - LEFT - RIGHT)).toFixed(1);
  const y = (value) => +(TOP + (1 - value / top) * (HEIGHT - TOP - BOTTOM)).toFixed(1);
  return svg("svg", { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": title },
    axes(options, width, x, y, step, top),
    band.length > 0 && svg("path", { class: "band", d: trace([...highs, ...lows.reverse()], x, y) }),
    svg("path", { class: "now", d: `M${x(now)} ${TOP}V${HEIGHT - BOTTOM}` }),
    lines.map(({ tone, points, stepped }) =>
      svg("path", { class: `line ${tone}`, d: trace(points, x, y, stepped) })),
    marks.filter((mark) => mark.time >= from).map(({ time, value, text }) =>
      svg("circle", { class: "mark", cx: x(time), cy: y(value), r: 3.5 }, svg("title", {}, text))));
}

// It is drawn at its real width, so that the labels keep their size on a phone.
export function chart(options) {
  const plot = el("div", {}, draw(options, 540));
  const observer = new ResizeObserver(([{ contentRect }]) => {
    if (!plot.isConnected) observer.disconnect();
    else requestAnimationFrame(() => plot.replaceChildren(draw(options, contentRect.width)));
  });
  observer.observe(plot);
  const legend = options.lines.map((line) => el("span", { class: line.tone }, line.name));
  return card(options.title, plot, el("div", { class: "legend" }, legend));
}
