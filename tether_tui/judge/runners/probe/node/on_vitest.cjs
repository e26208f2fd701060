// vitest 1 and newer. A reporter gives the results, and a setup file watches the tests from inside a worker.
'use strict';

const channel = require('./channel.cjs');
const { describe } = require('./describe.cjs');

const { projectPath, send } = channel;
const OTHER_COMMANDS = ['bench', 'init', 'list', '--version', '-v', '--help', '-h'];

// Vite refuses to serve a file outside the project, but leaves what is in `node_modules` to Node.
const REPORTER = `${process.env.TETHER_PROBE}/node_modules/vitest_reporter.mjs`;

function addReporter() {
  const end = process.argv.includes('--') ? process.argv.indexOf('--') : process.argv.length;
  const words = process.argv.slice(2, end).filter((word) => !/^(--watch(=true)?|-w)$/.test(word));
  if (OTHER_COMMANDS.includes(words[0])) return;
  if (words[0] === 'watch' || words[0] === 'dev') words[0] = 'run';
  if (!words.includes('--run')) words.push('--run');
  if (!words.some((word) => word.startsWith('--reporter'))) words.push('--reporter=default');
  process.argv.splice(2, end - 2, ...words, `--reporter=${REPORTER}`);
}

function* tasksIn(suite, titles = []) {
  for (const task of suite.tasks ?? []) {
    yield [task, [...titles, task.name]];
    yield* tasksIn(task, [...titles, task.name]);
  }
}

/** The id of each test and suite of a file. */
function idsIn(file) {
  const [id, path] = [channel.namer(), projectPath(file.filepath)];
  const project = file.projectName ? [file.projectName] : [];
  return new Map([...tasksIn(file, project)].map(([task, titles]) => [task, id(path, titles)]));
}

const oneLine = (text) =>
  /^(\w+ )?[[{]\n/.test(text) ? text.replace(/,?\n *(?=[\]}])|\n */g, ' ').replace(/(Object|Array) /g, '') : text;

/** vitest has made text of the compared values: two strings lose their quotes, and a member gets a line. */
function firstError([error = {}]) {
  const areStrings = /^expected '.*' to [a-z ]+ '/s.test(error.message);
  return describe(error, (value) => (areStrings ? JSON.stringify(value) : oneLine(`${value}`)));
}

function reportFile(file) {
  const [ids, path] = [idsIn(file), projectPath(file.filepath)];
  const tests = [...ids].filter(([task]) => task.type !== 'suite');
  send('collected', { name: 'vitest', tests: Object.fromEntries(tests.map(([, id]) => [id, path])) });
  for (const [{ result, mode }, test] of tests) {
    const state = result?.state ?? mode;
    if (state === 'fail') send('outcome', { test, outcome: 'failed', error: firstError(result.errors ?? []) });
    else if (state === 'pass') send('outcome', { test, outcome: 'passed' });
    else if (state === 'skip' || state === 'todo') send('outcome', { test, outcome: 'skipped' });
  }
  for (const [{ type, result, tasks }, test] of [[file, path], ...ids]) {
    if (type !== 'suite' || !result?.errors?.length) continue;
    send(tasks.length ? 'outcome' : 'unloadable', { test, error: firstError(result.errors) });
  }
}

class Reporter {
  onInit(vitest) {
    this.vitest = vitest;
    this.reported = new Set();
    for (const project of vitest.projects) {
      const { config } = project;
      if (process.env.TETHER_KEEP_GOING) config.bail = vitest.config.bail = 0;
      (project.vite ?? project.server).config.server.fs.allow.push(__dirname);
      if (!config.browser?.enabled) config.setupFiles.unshift(`${__dirname}/vitest_setup.mjs`);
    }
    const { runFiles } = vitest;
    const fileOf = (spec) => spec.moduleId ?? spec[1];
    vitest.runFiles = (specs, ...rest) => runFiles.call(vitest, channel.chosen(specs, fileOf), ...rest);
    send('collected', { name: 'vitest' });
  }

  /** Report each file as it ends, since a later one may hang. */
  onTaskUpdate(_, __, isLast = false) {
    for (const file of this.vitest.state.getFiles()) {
      if (this.reported.has(file.id) || !(isLast || ['pass', 'fail'].includes(file.result?.state))) continue;
      this.reported.add(file.id);
      reportFile(file);
    }
  }

  onFinished(_, errors = []) {
    if (this.hasFinished) return;
    this.hasFinished = true;
    this.onTaskUpdate(null, null, true);
    if (errors.length && !this.vitest.config.dangerouslyIgnoreUnhandledErrors) {
      send('outcome', { test: 'an error outside any test', error: firstError(errors) });
    }
    send('ended');
  }

  onTestRunEnd(_, errors) {
    this.onFinished(_, errors);
  }
}

function watchWorker({ afterAll, beforeEach, chai, expect }) {
  const coverage = require('./coverage.cjs');
  const { extend, addEqualityTesters } = expect;
  const [matchers, testers] = [{}, []];
  let ids;
  expect.extend = (added) => (Object.assign(matchers, added), extend(added));
  expect.addEqualityTesters = (added) => (testers.push(...added), addEqualityTesters(added));
  channel.claimChildren();
  if (!globalThis.__vitest_worker__?.config.coverage?.enabled) coverage.start();
  beforeEach(({ task }) => {
    ids = ids ?? idsIn(task.file);
    send('entered', { name: 'vitest', test: ids.get(task) });
    coverage.enter(ids.get(task));
  });
  afterAll(() => {
    coverage.enter('');
    require('./integrity.cjs').finish({ expect: globalThis.expect ?? expect, chai, matchers, testers });
  });
}

module.exports = { Reporter, addReporter, watchWorker };
