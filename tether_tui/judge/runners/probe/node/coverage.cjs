// The lines that each test runs, from V8's own counters.
'use strict';

const { orders, send } = require('./channel.cjs');
const { ask, traceable } = require('./scripts.cjs');

// Reading the counters takes some milliseconds, so an ordinary run tells only this many tests apart.
const TESTS_TOLD_APART = 200;

const changed = new Map(Object.entries(orders.watched).map(([path, lines]) => [path, new Set(lines)]));
const isWanted = (path) => orders.line_coverage || changed.has(path);
const isWantedLine = (path, line) => path && (orders.line_coverage || changed.get(path)?.has(line));
const pointsByScript = new Map();
let isOn = false;
let current = '';
let tests = 0;

/** Reading the counters resets them, so this stays off beside c8 or a runner's own V8 coverage. */
function start() {
  if (isOn || process.env.NODE_V8_COVERAGE || !process.features.inspector) return;
  if (!changed.size && !orders.line_coverage) return;
  isOn = true;
  ask('Profiler.enable');
  ask('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
}

function byPath(points) {
  const lines = {};
  for (const { path, line } of points) (lines[path] = lines[path] ?? new Set()).add(line);
  return Object.fromEntries(Object.entries(lines).map(([path, numbers]) => [path, [...numbers]]));
}

/** The offset of each word in a script that comes from a wanted line. */
function pointsOf(id) {
  if (pointsByScript.has(id)) return pointsByScript.get(id);
  const points = [];
  const script = traceable(id, isWanted);
  const loaded = {};
  let start = 0;
  for (const [row, text] of script ? script.text.split('\n').entries() : []) {
    for (const { index } of text.startsWith('//#') ? [] : text.matchAll(/[\w$]+/g)) {
      const [path, line] = script.origin(row, index);
      if (changed.has(path)) loaded[path] = [];
      if (isWantedLine(path, line)) points.push({ offset: start + index, path, line });
    }
    start += text.length + 1;
  }
  if (script && changed.size) send('measured', { lines: { ...loaded, ...byPath(points) } });
  pointsByScript.set(id, points);
  return points;
}

function flush() {
  const ran = [];
  for (const { scriptId, functions } of ask('Profiler.takePreciseCoverage')?.result ?? []) {
    const points = pointsOf(scriptId);
    // An inner range comes after the outer one, and has the last word.
    const ranges = points.length ? functions.flatMap((func) => func.ranges).reverse() : [];
    const hasRun = ({ offset }) => ranges.find((r) => r.startOffset <= offset && offset < r.endOffset)?.count;
    for (const point of points) if (hasRun(point)) ran.push(point);
  }
  if (ran.length) send('covered_lines', { test: current, lines: byPath(ran) });
}

/** Lines from now on belong to `test`; "" is the time outside any test. */
function enter(test) {
  if (!isOn) return;
  const isApart = test && (orders.line_coverage || tests++ < TESTS_TOLD_APART);
  if (test && !isApart && !current) return;
  flush();
  current = isApart ? test : '';
}

module.exports = { enter, start };
