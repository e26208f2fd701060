// The probe's orders, and the report that it writes. The format is that of `channel.py`.
'use strict';

// Tests replace these with fakes, and their results must still get out.
const { appendFileSync, readFileSync, realpathSync } = require('fs');
const { stringify } = JSON;
const { fileURLToPath } = require('url');
const { threadId } = require('worker_threads');

const FOLDER = process.env.TETHER_PROBE;
const INSIDE_TEST = 'TETHER_PROBE_NESTED';
const pid = process.pid + threadId * 2 ** 22;
const paths = new Map();

function readOrders() {
  try {
    return JSON.parse(readFileSync(`${FOLDER}/orders.json`, 'utf8'));
  } catch {
    return null; // A test started this process with an environment of its own.
  }
}

function realPath(name) {
  try {
    return realpathSync(name.startsWith('file:') ? fileURLToPath(name) : name);
  } catch {
    return name;
  }
}

const orders = readOrders();
const root = orders && `${realPath(orders.root)}/`;

/** The path from the project's root, or "" for a file that is not the project's own. */
function projectPath(name) {
  if (!paths.has(name)) {
    const real = name ? realPath(name) : '';
    const path = real.startsWith(root) ? real.slice(root.length) : '';
    paths.set(name, /(^|\/)(node_modules|\.yarn)\//.test(path) ? '' : path);
  }
  return paths.get(name);
}

function send(event, fields) {
  try {
    appendFileSync(`${FOLDER}/report.jsonl`, `${stringify({ ...fields, event, pid })}\n`);
  } catch {
    // The test then counts as missing, which is safer than failing it from here.
  }
}

/** Returns a function that gives ids such as `a.test.js::suite > name`, and numbers a repeated name. */
function namer() {
  const counts = new Map();
  return (path, titles) => {
    const id = `${path}::${titles.join(' > ')}`;
    counts.set(id, (counts.get(id) ?? 0) + 1);
    return counts.get(id) > 1 ? `${id} #${counts.get(id)}` : id;
  };
}

/** The items in the files that this run is limited to. All of them if none is, as a runner needs tests. */
function chosen(items, fileOf) {
  const { tests = [], files = [] } = orders.subset ?? {};
  const wanted = new Set([...files, ...tests.map((test) => test.split('::')[0])]);
  const kept = items.filter((item) => wanted.has(projectPath(fileOf(item))));
  return kept.length ? kept : items;
}

module.exports = {
  orders,
  chosen,
  namer,
  projectPath,
  realPath,
  send,
  // A test started this process, so any tests that it runs are not the gate's.
  nested: INSIDE_TEST in process.env,
  isInsideTest: () => INSIDE_TEST in process.env,
  claimChildren: (env = process.env) => (env[INSIDE_TEST] = '1'),
};
