const PATTERN = /^v?(\d+)\.(\d+)\.(\d+)(?:-([\w.]+))?$/;

/** "v1.2.3-beta" has the parts 1, 2 and 3, and the tag "beta". */
function parse(text) {
  const match = PATTERN.exec(text.trim());
  if (!match) throw new Error(`not a version: ${text}`);
  return { parts: match.slice(1, 4).map(Number), tag: match[4] ?? null };
}

/** -1, 0 or 1 as `a` is older than, the same as, or newer than `b`. A tagged version precedes its release. */
function compare(a, b) {
  const [left, right] = [parse(a), parse(b)];
  for (let i = 0; i < 3; i++) {
    if (left.parts[i] !== right.parts[i]) return left.parts[i] < right.parts[i] ? -1 : 1;
  }
  if (left.tag === right.tag) return 0;
  if (left.tag === null || right.tag === null) return left.tag === null ? 1 : -1;
  return left.tag < right.tag ? -1 : 1;
}

module.exports = { parse, compare };
