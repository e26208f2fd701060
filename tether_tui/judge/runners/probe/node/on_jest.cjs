// jest 27 and newer, which run each test file through jest-circus.
'use strict';

const channel = require('./channel.cjs');
const coverage = require('./coverage.cjs');
const { describe } = require('./describe.cjs');
const { finish } = require('./integrity.cjs');

const { send } = channel;

function* testsIn(block, titles) {
  for (const child of block.children) {
    if (child.type === 'test') yield [child, [...titles, child.name]];
    else yield* testsIn(child, [...titles, child.name]);
  }
}

/** jest pairs an error with a second one, which has the stack of the test's declaration. */
function describeFirst(errors) {
  const [thrown, declared] = [errors[0]].flat();
  const error = describe(thrown ?? declared);
  if (typeof thrown === 'string') error.message = thrown;
  return error.frames.length || !declared ? error : { ...error, frames: describe(declared).frames };
}

function listener(path, scope) {
  const ids = new Map();
  const end = (test, outcome, error) => send('outcome', { test: ids.get(test), outcome, error });
  return ({ name, test }, state) => {
    if (name === 'run_start') {
      const id = channel.namer();
      for (const [each, titles] of testsIn(state.rootDescribeBlock, [])) ids.set(each, id(path, titles));
      send('collected', { name: 'jest', tests: Object.fromEntries([...ids.values()].map((i) => [i, path])) });
    } else if (name === 'test_start') {
      send('started', { test: ids.get(test) });
    } else if (name === 'test_fn_start') {
      coverage.enter(ids.get(test));
    } else if (name === 'test_skip' || name === 'test_todo') {
      end(test, 'skipped');
    } else if (name === 'test_done' && !test.errors.length) {
      end(test, 'passed');
    } else if (name === 'test_done' && !(test.invocations <= scope[Symbol.for('RETRY_TIMES')])) {
      end(test, 'failed', describeFirst(test.errors));
    } else if (name === 'run_finish' && state.unhandledErrors.length) {
      send('outcome', { test: path, outcome: 'error', error: describeFirst(state.unhandledErrors) });
    }
  };
}

function wrapRunner(module) {
  const run = module.exports.default ?? module.exports;
  module.exports = async function (globalConfig, config, environment, runtime, file) {
    const path = channel.projectPath(file);
    const scope = environment.global;
    const [ours, theirs] = [listener(path, scope), environment.handleTestEvent];
    environment.handleTestEvent = async (event, state) => {
      await theirs?.call(environment, event, state);
      ours(event, state);
    };
    [process.env, scope.process.env].forEach((env) => channel.claimChildren(env));
    send('collected', { name: 'jest' });
    if (!globalConfig.collectCoverage || globalConfig.coverageProvider !== 'v8') coverage.start();
    try {
      return await run.apply(this, arguments);
    } catch (error) {
      send('unloadable', { test: path, error: describe(error) });
      throw error;
    } finally {
      coverage.enter('');
      const { matchers, customEqualityTesters } = scope[Symbol.for('$$jest-matchers-object')] ?? {};
      finish({ scope, expect: scope.expect, matchers, testers: customEqualityTesters });
    }
  };
}

function limitFiles({ SearchSource }) {
  const { getTestPaths } = SearchSource.prototype;
  SearchSource.prototype.getTestPaths = async function () {
    const found = await getTestPaths.apply(this, arguments);
    return { ...found, tests: channel.chosen(found.tests, (test) => test.path) };
  };
}

/** jest keeps compiled files in the temporary folder, which the sandbox empties. */
function keepCache({ defaults }) {
  if (process.env.TETHER_CACHE) defaults.cacheDirectory = `${process.env.TETHER_CACHE}/jest`;
}

module.exports = { keepCache, limitFiles, wrapRunner };
