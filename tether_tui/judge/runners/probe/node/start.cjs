// Loaded into every Node process of a gate through NODE_OPTIONS. It attaches to a runner when one is loaded.
'use strict';

const Module = require('module');
const { isMainThread } = require('worker_threads');
const channel = require('./channel.cjs');

const WATCH_FLAG = /^--watch(All)?(=true)?$/;
const LOADED = [
  [/\/jest-circus\/(build\/)?runner\.js$/, (module) => require('./on_jest.cjs').wrapRunner(module)],
  [/\/@jest\/core\/build\/index\.js$/, (module) => require('./on_jest.cjs').limitFiles(module.exports)],
  [/\/jest-config\/build\/index\.js$/, (module) => require('./on_jest.cjs').keepCache(module.exports)],
  [/\/node_modules\/mocha\/lib\/runner\.c?js$/, (module) => require('./on_mocha.cjs').attach(module.exports)],
];

function attachOnLoad() {
  const { load } = Module.prototype;
  Module.prototype.load = function (filename) {
    const result = load.apply(this, arguments);
    LOADED.find(([pattern]) => pattern.test(filename))?.[1](this);
    return result;
  };
}

/** A script such as `NODE_OPTIONS=--experimental-vm-modules jest` would otherwise run without the probe. */
function stayInChildren() {
  const { prototype } = require('child_process').ChildProcess;
  const { spawn } = prototype;
  const flag = process.env.TETHER_NODE_OPTIONS;
  const withFlag = (pair) =>
    pair.startsWith('NODE_OPTIONS=') && !pair.includes(flag) ? pair.replace('=', () => `=${flag}`) : pair;
  prototype.spawn = function (options) {
    if (!channel.isInsideTest()) {
      options.envPairs = options.envPairs?.map(withFlag);
      if (options.args?.[1] === '-c') {
        options.args[2] = options.args[2].replace(/(?<=^|[\s;&(])NODE_OPTIONS=/g, '$&"${TETHER_NODE_OPTIONS}"');
      }
    }
    return spawn.apply(this, arguments);
  };
}

/** The last `--bail` would not win over an earlier one, and its count may be the next word. */
function withoutBail([node, program, ...words]) {
  const isBail = (word) => /^(-b|--bail(=.*)?)$/.test(word ?? '');
  const rest = words.filter((word, at) => !isBail(word) && !(isBail(words[at - 1]) && /^\d+$/.test(word)));
  return [node, program, '--bail=0', ...rest];
}

/** The process of `node --test FILE` starts one for each file, and has no inspector itself. */
function onlyStartsTests() {
  return process.execArgv.includes('--test') && !/test-isolation[= ]none/.test(process.execArgv.join(' '));
}

function start() {
  const program = isMainThread && process.argv[1] ? channel.realPath(process.argv[1]) : '';
  if (!channel.nested) {
    attachOnLoad();
    stayInChildren();
    if (/\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(program)) require('./on_vitest.cjs').addReporter();
    if (/\/node_modules\/(jest(-cli)?|mocha|react-scripts)\//.test(program)) {
      const isWatch = (word) => WATCH_FLAG.test(word) || (word === '-w' && program.includes('/mocha/'));
      process.argv = process.argv.filter((word) => !isWatch(word));
    }
    if (process.env.TETHER_KEEP_GOING && /\/jest(-cli)?\/bin\//.test(program)) {
      process.argv = withoutBail(process.argv);
    }
    if (/turbo|pnpm/.test(program)) require('./on_workspaces.cjs').continueAfterFailures(program);
  }
  if (channel.projectPath(program) && !onlyStartsTests()) {
    const coverage = require('./coverage.cjs');
    coverage.start();
    process.on('exit', () => coverage.enter(''));
    if (!channel.nested) require('./on_node_test.cjs').attach(channel.projectPath(program));
  }
}

if (channel.orders) start();
