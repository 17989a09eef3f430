// Shortens a name to fit its tile, and keeps the part that tells it from its neighbours.
'use strict';

const ruler = document.createElement('canvas').getContext('2d');

function textWidth(text, font) {
  ruler.font = font;
  return ruler.measureText(text).width;
}

// Splits after each "/" and "::" that is outside brackets, and drops a function's parameters.
// "a::f<b::c>(int) const" is "a::" and "f<b::c>".
function nameParts(name) {
  const parts = [''];
  let depth = 0;
  let parameters = 0;
  for (const token of name.replaceAll('(anonymous namespace)::', '').match(/::|operator(?:\(\)|->|[<>]+)|[^]/gu) ?? []) {
    if (depth === 0 && token === '(') parameters = parts.at(-1).length;
    parts[parts.length - 1] += token;
    if ('(<[{'.includes(token)) ++depth;
    if (')>]}'.includes(token) && depth > 0) --depth;
    if (depth === 0 && (token === '::' || token === '/')) {
      parts.push('');
      parameters = 0;
    }
  }
  if (parameters) parts.push(parts.pop().slice(0, parameters));
  return parts.length > 1 && !parts.at(-1) ? parts.slice(0, -1) : parts;
}

// The longest of `cut(0)` to `cut(most)` that fits.
function longestFit(cut, most, fits) {
  let least = 0;
  while (least < most) {
    const middle = Math.ceil((least + most) / 2);
    if (fits(cut(middle))) least = middle;
    else most = middle - 1;
  }
  return cut(least);
}

const lastParts = new Map();

function lastPart(name) {
  if (!lastParts.has(name)) lastParts.set(name, nameParts(name).at(-1));
  return lastParts.get(name);
}

// Namespaces and folders go first. Of the last part, the start stays, unless a neighbour's starts alike.
function fitName(name, neighbours, width, font) {
  const fits = (text) => textWidth(text, font) <= width;
  if (fits(name)) return name;
  const parts = nameParts(name);
  for (let first = 0; first < parts.length; ++first) {
    const text = (first ? '…' : '') + parts.slice(first).join('');
    if (fits(text)) return text;
  }
  const last = [...parts.at(-1)];
  if (fits(parts.at(-1))) return parts.at(-1);
  const start = longestFit((count) => `${last.slice(0, count).join('')}…`, last.length, fits);
  const alike = neighbours.filter((other) => other !== name).map(lastPart)
      .filter((other) => other.startsWith(start.slice(0, -1)));
  if (!alike.length) return start;
  // An end that they all share, such as ".weight", says nothing either.
  const ending = parts.at(-1).match(/\.[a-z]+$/)?.[0];
  const shared = ending && alike.every((other) => other.endsWith(ending) && other !== parts.at(-1));
  const kept = shared ? last.slice(0, -ending.length) : last;
  return longestFit((count) => `…${kept.slice(kept.length - count).join('')}${shared ? '…' : ''}`, kept.length, fits);
}
