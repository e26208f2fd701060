// An error as plain data: its kind, its frames in the project, and the values that were compared.
'use strict';

const { inspect } = require('util');
const { projectPath } = require('./channel.cjs');

const LIMIT = 2000;
const FRAME = /^\s+at (?:async )?(?:(.+?) \()?(.+?):(\d+):\d+\)?$/;
const SYNTAX_ERROR = /((?:file:\/\/)?\/[^\s:]+)(?::(\d+)|: .*\((\d+):\d+\))/;
const COLOUR = /\x1b\[[\d;]*m/g;
// Other comparisons carry two values too, but "expected 7, got 9" is false of `lessThan(7)`.
const EQUALITY = /(?<!or )equal(?!ity)|toBe\(|Object\.is|match ?object|snapshot|^===?$/i;
const NEGATED = /\bnot[. ]|^not[A-Z]|^!=/;

const show = (value) => inspect(value, { depth: 6, breakLength: Infinity, compact: true, sorted: true });

function frames(error) {
  const found = `${error.stack ?? ''}`.split('\n').map((line) => FRAME.exec(line));
  const places = found.filter(Boolean).map(([, name, file, line]) => [file, line, name?.split('.').pop()]);
  const syntax = error.name === 'SyntaxError' && SYNTAX_ERROR.exec(error.stack);
  if (syntax) places.unshift([syntax[1], syntax[2] ?? syntax[3]]);
  if (error.loc?.line) places.unshift([error.loc.file ?? error.id, error.loc.line]);
  const own = places.map(([file, line, name]) => [projectPath(file), Number(line), name ?? '']);
  return own.filter(([path]) => path).reverse();
}

/** `render` turns a compared value into text. */
function describe(thrown, render = show) {
  const error = Object(thrown) === thrown ? thrown : { message: `${show(thrown)} was thrown` };
  const text = `${error.message ?? show(error)}`.replace(COLOUR, '').trim();
  const [title] = text.split('\n');
  const compared = typeof error.matcherResult === 'object' ? error.matcherResult : error;
  const claim = error.code === 'ERR_ASSERTION' ? `${error.operator}` : title.replace(/'[^']*'/g, '');
  const isEquality = (EQUALITY.test(claim) || (error.showDiff && !error.operator)) && !NEGATED.test(claim);
  const sides = isEquality && 'expected' in compared ? [compared.actual, compared.expected].map(render) : [];
  const differ = sides[0] !== sides[1];
  return {
    kind: compared === error ? `${error.name ?? ''}` : 'AssertionError',
    // After its first line, the message of a failed equality is a diff of the two sides.
    message: (differ ? title : text).slice(0, LIMIT),
    frames: frames(error),
    sides: differ ? sides.map((side) => side.slice(0, LIMIT)) : [],
  };
}

module.exports = { describe };
