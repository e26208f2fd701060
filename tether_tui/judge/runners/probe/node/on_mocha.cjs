// mocha. With --parallel each worker has a Runner of its own, and reports its own tests.
'use strict';

const channel = require('./channel.cjs');
const coverage = require('./coverage.cjs');
const { describe } = require('./describe.cjs');
const { finish } = require('./integrity.cjs');

const { projectPath, send } = channel;

function neverBail(suite) {
  suite.bail(false);
  suite.suites.forEach(neverBail);
}

function listen(runner) {
  const id = channel.namer();
  const ids = new Map();
  const add = (test) => ids.set(test, id(projectPath(test.file), test.titlePath())).get(test);
  // A retry is a copy of the test.
  const idOf = (test) => ids.get(test.retriedTest?.() ?? test) ?? add(test);
  const end = (test, outcome, error) =>
    send('outcome', { test: idOf(test), path: projectPath(test.file), outcome, error });
  const root = runner.suite;
  const kept = new Set(channel.chosen([...root.suites, ...root.tests], (each) => each.file));
  [root.suites, root.tests] = [root.suites, root.tests].map((all) => all.filter((each) => kept.has(each)));
  if (process.env.TETHER_KEEP_GOING) neverBail(root);
  runner.on('test', (test) => {
    send('started', { test: idOf(test) });
    coverage.enter(idOf(test));
  });
  runner.on('pass', (test) => end(test, 'passed'));
  runner.on('pending', (test) => end(test, 'skipped'));
  // Before the reporter, which turns the compared values into text.
  runner.prependListener('fail', (test, error) => {
    if (test.type === 'test') end(test, 'failed', describe(error));
    else send('outcome', { test: test.fullTitle(), outcome: 'error', error: describe(error) });
  });
  runner.on('end', () => {
    coverage.enter('');
    const chai = Object.keys(require.cache).find((file) => file.endsWith('/node_modules/chai/index.js'));
    finish({ chai: require.cache[chai]?.exports });
  });
}

function attach(exported) {
  const { prototype } = exported.Runner ?? exported;
  const { run } = prototype;
  let hasRun = false;
  // mocha catches an error from loading a test file, prints it and exits.
  const print = console.error;
  const report = (...parts) => {
    const error = parts.find((part) => part instanceof Error);
    if (error) send('crash', { name: 'mocha', error: describe(error) });
    print(...parts);
  };
  console.error = report;
  coverage.start();
  prototype.run = function () {
    // A test may run mocha in this process, as those of a reporter do.
    if (!hasRun || process.env.MOCHA_WORKER_ID) {
      hasRun = true;
      if (console.error === report) console.error = print;
      channel.claimChildren();
      send('collected', { name: 'mocha' });
      listen(this);
    }
    return run.apply(this, arguments);
  };
}

module.exports = { attach };
