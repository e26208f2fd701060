const { compare, parse } = require("./version");

/** The newest untagged version that is newer than `installed`, or null. */
function latestUpdate(installed, published) {
  const newer = published.filter((version) => !parse(version).tag && compare(version, installed) > 0);
  return newer.sort(compare).at(-1) ?? null;
}

module.exports = { latestUpdate };
