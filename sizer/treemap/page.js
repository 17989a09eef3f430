// Draws the report as a treemap. Names reach the page only through textContent and title.
'use strict';

const data = JSON.parse(document.getElementById('data').textContent);
const byId = (id) => document.getElementById(id);
const OWN_ROWS = new RegExp(data.ownRows);
const MOST_LISTED = 300;
const MOST_TILES = 600;
const TITLE_HEIGHT = 19;

// The names of the nodes that the user has zoomed into.
let zoom = [];

function element(tag, text = '', className = '') {
  return Object.assign(document.createElement(tag), {textContent: text, className});
}

// Protobuf JSON writes 64-bit numbers as strings, and leaves out zeros.
const number = (value) => Number(value ?? 0);
const exact = (bytes) => bytes.toLocaleString('en-US');
const signed = (bytes, format) => (bytes > 0 ? '+' : '') + format(bytes);
const trend = (delta) => (delta > 0 ? 'grown' : delta < 0 ? 'shrunk' : '');
const sum = (nodes, key) => nodes.reduce((total, node) => total + node[key], 0);

function rounded(bytes) {
  const units = ['B', 'KiB', 'MiB', 'GiB'];
  let unit = 0;
  for (; Math.abs(bytes) >= 1024 && unit < units.length - 1; ++unit) bytes /= 1024;
  return `${unit ? bytes.toFixed(1) : bytes} ${units[unit]}`;
}

// A leaf is {path, text, now, base}: where it sits, what a search looks in, and its two sizes.
function symbolLeaves(group, measure) {
  const sections = [data.report, data.base].flatMap((report) => report?.sections ?? []);
  const strippable = new Set(sections.filter((s) => s.strippable).map((s) => s.name));
  return data.symbols
      .filter(([, section]) => measure !== 'shipped' || !strippable.has(section))
      .map(([name, section, source, pkg, file, memory, baseFile, baseMemory]) => ({
        path: group === 'section' ? [section, name] :
                                    [pkg || '[no package]', source || section, name],
        text: [name, section, source, pkg].join('\n'),
        now: measure === 'memory' ? memory : file,
        base: measure === 'memory' ? baseMemory : baseFile,
      }));
}

function operatorLeaves() {
  return [[data.report, 'now'], [data.base, 'base']].flatMap(([report, side]) => {
    const leaf = (path, bytes) => ({path, text: path.join('\n'), now: 0, base: 0, [side]: bytes});
    const leaves = (report?.operators ?? [])
        .map((cost) => leaf(['operators', cost.name], number(cost.exclusiveBytes)));
    return [...leaves, leaf(['[core and shared]'], number(report?.loadedBytes) - sum(leaves, side))];
  });
}

// A node's value is what the list shows, and its area what the map gives it. In a diff, growth
// and shrinkage cancel in the value but both take area.
function buildTree(leaves, diff) {
  const newNode = (name) => ({name, now: 0, base: 0, children: new Map()});
  const root = newNode(data.report.name ?? '');
  for (const leaf of leaves) {
    let node = root;
    for (const name of [...leaf.path, null]) {
      node.now += leaf.now;
      node.base += leaf.base;
      if (name === null) break;
      if (!node.children.has(name)) node.children.set(name, newNode(name));
      node = node.children.get(name);
    }
  }
  const finish = (node) => {
    const children = [...node.children.values()].map(finish);
    node.children = children.filter((child) => child.area > 0).sort((a, b) => b.area - a.area);
    node.value = diff ? node.now - node.base : node.now;
    node.area = children.length ? sum(children, 'area') : Math.abs(node.value);
    return node;
  };
  return finish(root);
}

// Lays nodes, largest first, in strips along the shorter side. A strip takes nodes for as long as
// that makes its most oblong tile squarer.
function squarify(nodes, {x, y, width, height}) {
  const scale = (width * height) / sum(nodes, 'area');
  const boxes = [];
  for (let start = 0, end = 0; start < nodes.length; start = end) {
    const side = Math.min(width, height);
    let area = 0;
    for (let best = Infinity; end < nodes.length; ++end) {
      const squared = ((area + nodes[end].area * scale) / side) ** 2;
      const worst = Math.max(nodes[start].area * scale / squared, squared / (nodes[end].area * scale));
      if (end > start && worst > best) break;
      best = worst;
      area += nodes[end].area * scale;
    }
    const thickness = area / side;
    const upright = width >= height;
    let along = 0;
    for (const node of nodes.slice(start, end)) {
      const length = node.area * scale / thickness;
      boxes.push(upright ? {x, y: y + along, width: thickness, height: length} :
                           {x: x + along, y, width: length, height: thickness});
      along += length;
    }
    if (upright) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
  }
  return boxes;
}

// The first `most` nodes, and one that stands for the rest.
function largest(nodes, most) {
  if (nodes.length <= most + 1) return nodes;
  const rest = nodes.slice(most);
  const sums = Object.fromEntries(['now', 'base', 'value', 'area'].map((key) => [key, sum(rest, key)]));
  return [...nodes.slice(0, most), {name: `[${exact(rest.length)} more]`, children: [], ...sums}];
}

function figure(node, format) {
  return byId('diff').checked ? signed(node.value, format) : format(node.value);
}

function describe(node) {
  const change = byId('diff').checked ? ` (${exact(node.base)} to ${exact(node.now)})` : '';
  return `${node.name}\n${figure(node, exact)} bytes${change}`;
}

function color(node, hue, depth) {
  const lightness = node.children.length ? 68 + 7 * depth : 86;
  if (!byId('diff').checked) return `hsl(${hue} ${OWN_ROWS.test(node.name) ? 14 : 58}% ${lightness}%)`;
  const whole = node.now === 0 || node.base === 0;  // Added or removed.
  return `hsl(${node.value > 0 ? 5 : 140} ${node.value ? 62 : 0}% ${lightness - (whole ? 6 : 0)}%)`;
}

function zoomTo(path) {
  zoom = path;
  draw();
}

function drawTiles(parent, children, box, path, depth, parentHue) {
  const nodes = largest(children, Math.min(MOST_TILES, Math.ceil(box.width * box.height / 400)));
  squarify(nodes, box).forEach(({x, y, width, height}, index) => {
    if (!(width >= 2 && height >= 2)) return;
    const node = nodes[index];
    const hue = parentHue ?? (210 + index * 137.5) % 360;
    const tile = parent.appendChild(element('div', '', node.children.length ? 'tile group' : 'tile'));
    tile.title = describe(node);
    Object.assign(tile.style, {
      left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px`,
      background: color(node, hue, depth),
    });
    if (depth === 0 && node.children.length) tile.onclick = () => zoomTo([...path, node.name]);
    if (width < 34 || height < 17) return;
    if (node.children.length && height > 2.5 * TITLE_HEIGHT) {
      tile.append(element('div', `${node.name} · ${figure(node, rounded)}`, 'label'));
      const inner = {x: 1, y: TITLE_HEIGHT, width: width - 4, height: height - TITLE_HEIGHT - 3};
      drawTiles(tile, node.children, inner, [...path, node.name], depth + 1, hue);
    } else {
      tile.append(element('div', node.name, 'label'));
      if (height > 33) tile.append(element('div', figure(node, rounded), 'label'));
    }
  });
}

function zoomButton(node, path, enabled) {
  return Object.assign(element('button', node.name), {
    title: describe(node), disabled: !enabled, onclick: () => zoomTo(path),
  });
}

function drawList(node) {
  byId('rows').replaceChildren(...largest(node.children, MOST_LISTED).map((child) => {
    const row = element('tr');
    row.append(element('td', figure(child, exact), byId('diff').checked ? trend(child.value) : ''));
    row.appendChild(element('td')).append(zoomButton(child, [...zoom, child.name], child.children.length));
    return row;
  }));
}

function draw() {
  const group = byId('group').value;
  const query = byId('search').value.trim().toLowerCase();
  byId('measure').disabled = group === 'operator';
  const leaves = group === 'operator' ? operatorLeaves() : symbolLeaves(group, byId('measure').value);
  const trail = [buildTree(leaves.filter((leaf) => leaf.text.toLowerCase().includes(query)), byId('diff').checked)];
  for (const name of zoom) {
    const child = trail.at(-1).children.find((node) => node.name === name);
    if (!child) break;
    trail.push(child);
  }
  zoom = zoom.slice(0, trail.length - 1);
  const node = trail.at(-1);

  byId('path').replaceChildren(...trail.flatMap((step, depth) =>
    [zoomButton(step, zoom.slice(0, depth), step !== node), step === node ? ' · ' : ' › ']));
  byId('path').append(element('span', `${figure(node, exact)} bytes`));
  drawList(node);
  const map = byId('map');
  map.replaceChildren();
  if (node.children.length) {
    drawTiles(map, node.children, {x: 0, y: 0, width: map.clientWidth, height: map.clientHeight}, zoom, 0);
  } else {
    map.append(element('p', query ? 'Nothing matches the search.' :
        byId('diff').checked ? 'Nothing changed.' : 'This report holds no symbols.'));
  }
}

function drawHeader() {
  const {report} = data;
  const base = data.base ?? report.base;
  document.title = byId('name').textContent = report.name ?? 'Size report';
  byId('about').textContent =
      [report.kind, report.platform, base && `against ${base.name}`].filter(Boolean).join(' · ');
  const addTotal = (name, bytes, baseBytes) => {
    const total = byId('totals').appendChild(element('div'));
    total.title = `${exact(bytes)} bytes`;
    total.append(element('dt', name), element('dd', rounded(bytes)));
    if (baseBytes !== undefined) {
      total.append(element('dd', signed(bytes - baseBytes, rounded), trend(bytes - baseBytes)));
    }
  };
  for (const name of ['stripped', 'unstripped', 'compressed', 'memory']) {
    addTotal(name, number(report[`${name}Bytes`]), base ? number(base[`${name}Bytes`]) : undefined);
  }
  if (report.modelFiles) {
    addTotal('model files', report.modelFiles.reduce((total, file) => total + number(file.fileBytes), 0));
  }
}

function start() {
  drawHeader();
  if (!data.report.operators) byId('group').querySelector('[value=operator]').remove();
  if (data.symbols.some(([, , , pkg]) => pkg)) byId('group').value = 'package';
  byId('diff-label').hidden = !data.base;
  // A pruned runtime differs from the full one in nearly everything, so it opens on itself.
  byId('diff').checked = Boolean(data.base) && !(data.base.fullRuntime && !data.report.fullRuntime);
  byId('group').onchange = () => zoomTo([]);
  byId('measure').onchange = byId('diff').onchange = byId('search').oninput = window.onresize = draw;
  document.onkeydown = (event) => event.key === 'Escape' && zoomTo(zoom.slice(0, -1));
  draw();
}

start();
