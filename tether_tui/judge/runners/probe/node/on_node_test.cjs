// `node --test`, in the process of one test file. It listens to the events that a reporter would get.
'use strict';

const { Readable } = require('stream');
const channel = require('./channel.cjs');
const coverage = require('./coverage.cjs');
const { describe } = require('./describe.cjs');

const { send } = channel;
// It fails the file and no test, so an old failure's exit code would hide it.
const LATE_ERROR = /^Error: .*asynchronous activity after the test ended/;

function attach(path) {
  const id = channel.namer();
  const [reported, running] = [[], []];
  let [hasTests, hasEnded, hasCrashed] = [false, false, false];
  const isTestFile = Boolean(process.env.NODE_TEST_CONTEXT);

  function end(titles, { details, skip, todo }) {
    const { error, type } = details;
    const isGroup = type === 'suite' || error?.failureType === 'subtestsFailed';
    if (isGroup && (!error || error.failureType === 'subtestsFailed')) return;
    const test = id(path, titles);
    const outcome = skip ? 'skipped' : todo ? 'xfailed' : error ? 'failed' : 'passed';
    const described = error && describe(error.cause?.stack ? error.cause : error);
    send('outcome', { name: 'node', test, path: isGroup ? '' : path, outcome, error: described });
  }

  function take(event, data) {
    if (!hasTests) channel.claimChildren();
    hasTests = true;
    if (event === 'test:dequeue') {
      running.splice(data.nesting, Infinity, data.name);
      send('entered', { name: 'node', test: `${path}::${running.join(' > ')}` });
      coverage.enter(`${path}::${running.join(' > ')}`);
    } else if (event === 'test:start') {
      reported.splice(data.nesting, Infinity, data.name);
    } else if (event === 'test:pass' || event === 'test:fail') {
      end([...reported.slice(0, data.nesting), data.name], data);
    } else if (event === 'test:diagnostic' && LATE_ERROR.test(data.message)) {
      send('outcome', { name: 'node', test: path, outcome: 'failed', error: describe(new Error(data.message)) });
    } else if (event === 'test:plan' && !data.nesting) {
      hasEnded = true;
    }
  }

  // Adding a reporter would change what the user's own --test-reporter flags mean.
  const { emit } = Readable.prototype;
  Readable.prototype.emit = function (event, data) {
    if (typeof event === 'string' && event.startsWith('test:') && this.constructor.name === 'TestsStream') {
      take(event, data);
    }
    return emit.apply(this, arguments);
  };
  process.on('uncaughtExceptionMonitor', (error) => {
    if (process.listenerCount('uncaughtException')) return;
    hasCrashed = true;
    if (isTestFile) send('unloadable', { name: 'node', test: path, error: describe(error) });
    else send('crash', { error: describe(error) });
  });
  process.on('exit', (code) => {
    const [caller] = describe(new Error()).frames.pop() ?? [];
    if (isTestFile && !hasTests && caller && caller !== path) {
      // The code under test ended the process before any test could run.
      return send('collected', { name: 'node' });
    }
    if (isTestFile && !hasTests && !hasCrashed) {
      // Node counts a file without tests as one test.
      send('outcome', { name: 'node', test: path, path, outcome: code ? 'failed' : 'passed' });
    }
    if (hasTests ? hasEnded : isTestFile) require('./integrity.cjs').finish();
  });
}

module.exports = { attach };
