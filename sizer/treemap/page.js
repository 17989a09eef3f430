// Draws the report as a treemap. Names reach the page only through textContent and title.
'use strict';

const data = JSON.parse(document.getElementById('data').textContent);
const byId = (id) => document.getElementById(id);
const OWN_ROWS = new RegExp(data.ownRows);
const MOST_LISTED = 300;
const MOST_TILES = 600;
const TITLE_HEIGHT = 19;
// As in page.css.
const LABEL_MARGINS = 10;
const LEAF_FONT = '11px system-ui, sans-serif';
const GROUP_FONT = '600 12px system-ui, sans-serif';

// As Subject in report.proto numbers them.
const [BINARY, MODEL, PACKAGE] = [0, 1, 2];
const SUBJECT = {SUBJECT_MODEL: MODEL, SUBJECT_PACKAGE: PACKAGE}[data.report.subject] ?? BINARY;

// html.cc describes the rows. `files` are a binary's models, or a package's members that have rows.
const parseRow = ([name, section, source, pkg, file, memory, baseFile, baseMemory, tag]) =>
  ({name, section, source, pkg, file, memory, baseFile, baseMemory, tag});
const files = data.files.map((file) => ({...parseRow(file), subject: file.at(-1), rows: []}));
const ownRows = [];
for (const row of data.symbols.map(parseRow)) (row.tag ? files[row.tag - 1].rows : ownRows).push(row);

// The names of the nodes that the user has zoomed into.
let zoom = [];

function element(tag, text = '', className = '') {
  return Object.assign(document.createElement(tag), {textContent: text, className});
}

// Protobuf JSON writes 64-bit numbers as strings, and leaves out zeros.
const number = (value) => Number(value ?? 0);
const exact = (bytes) => Math.round(bytes).toLocaleString('en-US');
const signed = (bytes, format) => (bytes > 0 ? '+' : '') + format(bytes);
const trend = (delta) => (delta > 0 ? 'grown' : delta < 0 ? 'shrunk' : '');
const sum = (nodes, key) => nodes.reduce((total, node) => total + node[key], 0);

function rounded(bytes) {
  const units = ['B', 'KiB', 'MiB', 'GiB'];
  let unit = 0;
  for (; Math.abs(bytes) >= 1024 && unit < units.length - 1; ++unit) bytes /= 1024;
  return `${unit ? bytes.toFixed(1) : Math.round(bytes)} ${units[unit]}`;
}

// "lib/a.so" is "lib/" and "a.so".
const folders = (path) => path.split(/(?<=\/)/);

function pathOf({name, section, source, pkg}, subject, group) {
  if (subject === PACKAGE) return group === 'section' && section !== name ? [section, ...folders(name)] : folders(name);
  if (group === 'section') return [section, name];
  if (subject === MODEL) return [(group === 'dtype' ? source : pkg) || section, name];
  // A library in a package seldom says where its code came from.
  if (SUBJECT === PACKAGE && !pkg) return [section, name];
  return [pkg || '[no package]', source || section, name];
}

// A leaf is {path, text, now, base}: where it sits, what a search looks in, and its two sizes.
function leafOf(row, path, column, text = '') {
  return {
    path,
    text: [text, row.name, row.section, row.source, row.pkg].join('\n'),
    now: row[column],
    base: column === 'memory' ? row.baseMemory : row.baseFile,
  };
}

// Compression is of a member as a whole, so its stored bytes are shared among its parts in proportion.
// That would make up changes, so a diff of stored bytes does not divide a compressed member.
function fileLeaves(file, path, group, column) {
  const scaled = column === 'file' && (file.file !== file.memory || file.baseFile !== file.baseMemory);
  if (!file.rows.length || (scaled && byId('diff').checked)) return [leafOf(file, path, column)];
  return file.rows.map((row) => {
    const leaf = leafOf(row, [...path, ...pathOf(row, file.subject, group)], 'file', file.name);
    if (!scaled || file.file === file.memory) return leaf;
    return {...leaf, now: leaf.now * file.file / (file.memory || 1), estimatedBelow: path.length};
  });
}

function symbolLeaves(group, measure) {
  const column = measure === 'memory' || measure === 'unpacked' ? 'memory' : 'file';
  const sections = [data.report, data.base].flatMap((report) => report?.sections ?? []);
  const strips = measure === 'shipped' || measure === 'stripped';
  const strippable = new Set(sections.filter((s) => strips && s.strippable).map((s) => s.name));
  const withModels = SUBJECT !== PACKAGE && measure === 'shipped' && files.length > 0;
  const top = withModels ? [data.report.name ?? ''] : [];
  const leaves = ownRows.filter((row) => !strippable.has(row.section))
      .map((row) => leafOf(row, [...top, ...pathOf(row, SUBJECT, group)], column));
  if (SUBJECT !== PACKAGE && !withModels) return leaves;
  return leaves.concat(files.flatMap((file) =>
    fileLeaves(file, withModels ? [file.name] : pathOf(file, PACKAGE, group), group, column)));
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
    for (const [depth, name] of [...leaf.path, null].entries()) {
      node.estimated = depth > leaf.estimatedBelow;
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
    // A folder that holds one thing shares its tile.
    const [only, second] = node.children;
    if (node !== root && node.name.endsWith('/') && only && !second) return {...only, name: node.name + only.name};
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
  return [...nodes.slice(0, most), {name: `[${exact(rest.length)} more]`, children: [], estimated: rest[0].estimated, ...sums}];
}

function figure(node, format) {
  return byId('diff').checked ? signed(node.value, format) : (node.estimated ? '≈' : '') + format(node.value);
}

function describe(node) {
  const change = byId('diff').checked ? ` (${exact(node.base)} to ${exact(node.now)})` : '';
  return `${node.name}\n${figure(node, exact)} bytes${change}`;
}

function color(node, hue, depth) {
  const lightness = node.children.length ? 68 + 5 * Math.min(depth, 3) : 88;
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
  const names = nodes.map((node) => node.name);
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
    const room = width - LABEL_MARGINS;
    if (node.children.length && height > 2.5 * TITLE_HEIGHT) {
      const size = ` · ${figure(node, rounded)}`;
      const withSize = room - textWidth(size, GROUP_FONT);
      const label = textWidth(`…${lastPart(node.name)}`, GROUP_FONT) <= withSize ?
          fitName(node.name, names, withSize, GROUP_FONT) + size : fitName(node.name, names, room, GROUP_FONT);
      tile.append(element('div', label, 'label'));
      const inner = {x: 1, y: TITLE_HEIGHT, width: width - 4, height: height - TITLE_HEIGHT - 3};
      drawTiles(tile, node.children, inner, [...path, node.name], depth + 1, hue);
    } else {
      const font = node.children.length ? GROUP_FONT : LEAF_FONT;
      tile.append(element('div', fitName(node.name, names, room, font), 'label'));
      const size = figure(node, rounded);
      if (height > 33 && textWidth(size, font) <= room) tile.append(element('div', size, 'label'));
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
      [report.kind, SUBJECT === BINARY && report.platform, base && `against ${base.name}`].filter(Boolean).join(' · ');
  const addTotal = (name, bytes, baseBytes) => {
    const total = byId('totals').appendChild(element('div'));
    total.title = `${exact(bytes)} bytes`;
    total.append(element('dt', name), element('dd', rounded(bytes)));
    if (baseBytes !== undefined) {
      total.append(element('dd', signed(bytes - baseBytes, rounded), trend(bytes - baseBytes)));
    }
  };
  const totals = [
    {stripped: 'stripped', unstripped: 'unstripped', compressed: 'compressed', memory: 'memory'},
    {file: 'stripped', compressed: 'compressed'},
    {stored: 'stripped', unpacked: 'unpacked', compressed: 'compressed'},
  ][SUBJECT];
  for (const [name, field] of Object.entries(totals)) {
    addTotal(name, number(report[`${field}Bytes`]), base ? number(base[`${field}Bytes`]) : undefined);
  }
  if (report.modelFiles) {
    const models = (side) => (side.modelFiles ?? []).reduce((total, file) => total + number(file.fileBytes), 0);
    const compared = data.base && !data.base.fullRuntime;
    addTotal('models', models(report), compared ? models(data.base) : undefined);
    const shipped = (side) => number(side.strippedBytes) + models(side);
    addTotal('shipped', shipped(report), compared ? shipped(data.base) : undefined);
  }
}

// Each choice is a value and its text, or false for one that is not offered.
function offer(id, choices) {
  byId(id).append(...Object.entries(choices).filter(([, text]) => text).map(([value, text]) => new Option(text, value)));
}

function start() {
  drawHeader();
  offer('group', [
    {
      section: 'section',
      package: files.length ? 'package, source and layer' : 'package and source',
      operator: Boolean(data.report.operators) && 'operator',
    },
    {package: 'layer', dtype: 'dtype', section: 'part'},
    {package: 'folder', section: 'type'},
  ][SUBJECT]);
  offer('measure', [
    {
      shipped: 'what ships',
      stripped: files.length > 0 && 'the stripped binary',
      file: 'the whole binary',
      memory: 'memory',
    },
    {shipped: 'what ships'},
    {stored: 'stored bytes', unpacked: 'unpacked bytes'},
  ][SUBJECT]);
  byId('measure-label').hidden = SUBJECT === MODEL;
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
