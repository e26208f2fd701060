// The code that V8 runs, mapped back to the project's files. A runner may have compiled it.
'use strict';

const { readFileSync } = require('fs');
const { SourceMap } = require('module');
const { dirname, resolve } = require('path');
const { projectPath, realPath } = require('./channel.cjs');

const scripts = new Map();
let session;

/** Call V8's inspector. In the same thread it answers at once. */
function ask(method, parameters) {
  if (!session) {
    session = new (require('inspector').Session)();
    session.connect();
    session.on('Debugger.scriptParsed', ({ params }) => scripts.set(params.scriptId, params));
    ask('Debugger.enable');
    ask('Debugger.setSkipAllPauses', { skip: true });
  }
  let answer;
  session.post(method, parameters, (error, result) => (answer = result));
  return answer;
}

function read(file) {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

function sourceMap({ url, sourceMapURL }) {
  const inline = /^data:.*?;base64,(.*)/.exec(sourceMapURL);
  const file = inline ? realPath(url) : resolve(dirname(realPath(url)), sourceMapURL);
  try {
    const payload = JSON.parse(inline ? Buffer.from(inline[1], 'base64') : read(file));
    const pathOf = (name) =>
      projectPath(name.startsWith('file:') ? name : resolve(dirname(file), payload.sourceRoot ?? '', name));
    return { map: new SourceMap(payload), paths: new Map(payload.sources.map((s) => [s, pathOf(s)])) };
  } catch {
    return null;
  }
}

/**
 * A script's text, and `origin(row, column)`, which gives the [path, line] that a position came from.
 * Null unless it is known to come from a file that `isWanted`.
 */
function traceable(id, isWanted) {
  const script = scripts.get(id);
  const path = script && projectPath(script.url);
  if (!path) return null;
  const mapped = script.sourceMapURL && sourceMap(script);
  if (![...(mapped ? mapped.paths.values() : [path])].some((each) => each && isWanted(each))) return null;
  const text = ask('Debugger.getScriptSource', { scriptId: id })?.scriptSource ?? '';
  if (!mapped) {
    const file = read(realPath(script.url)).replace(/^\ufeff|^#!.*/, '');
    // Node removes types by writing spaces over them, and names the file in a comment at the end.
    const isSame = text.includes(file) || text.lastIndexOf('\n\n//# sourceURL=') === file.length;
    return isSame ? { text, origin: (row) => [path, row + 1] } : null;
  }
  const origin = (row, column) => {
    const entry = mapped.map.findEntry(row, column);
    return entry.generatedLine === row ? [mapped.paths.get(entry.originalSource), entry.originalLine + 1] : [];
  };
  return { text, origin };
}

/** The [path, line] at which a function was written, if that is in a file that `isWanted`. */
function placeOf(func, isWanted) {
  globalThis.__tether__ = func;
  const objectId = ask('Runtime.evaluate', { expression: '__tether__' })?.result.objectId;
  delete globalThis.__tether__;
  const hidden = ask('Runtime.getProperties', { objectId, ownProperties: true })?.internalProperties;
  const at = hidden?.find(({ name }) => name === '[[FunctionLocation]]')?.value.value;
  const [path, line] = (at && traceable(at.scriptId, isWanted)?.origin(at.lineNumber, at.columnNumber)) ?? [];
  return path && isWanted(path) ? [path, line] : null;
}

module.exports = { ask, placeOf, traceable };
