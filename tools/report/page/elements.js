// Building blocks. Text enters the page only as text nodes, so no name or source can become markup.

const byId = id => document.getElementById(id);
const sum = numbers => numbers.reduce((total, number) => total + number, 0);
const ratio = (part, whole) => whole > 0 ? part / whole : 0;
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const grouped = number => String(number).replace(/\B(?=(\d{3})+$)/g, ',');
const percent = share => share > 0 && share < 0.0005 ? '<0.1%' :
    `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? '' : 's'}`;

// At most four characters, as in 950, 1.2k and 37M.
function brief(number) {
  let unit = 0;
  for (; number >= 999.5; number /= 1000) ++unit;
  return number.toFixed(unit > 0 && number < 9.95 ? 1 : 0) + ['', 'k', 'M', 'G', 'T'][unit];
}

// The first index below `count` for which `holds`, which is false and then true; or else `count`.
function firstWhere(count, holds) {
  let low = 0;
  while (low < count) {
    const middle = (low + count) >> 1;
    if (holds(middle)) count = middle;
    else low = middle + 1;
  }
  return low;
}

const present = children => children.flat(Infinity).filter(child => child || child === 0);

// `kind` is a tag with its classes, as in 'div.card'. Children that are null or false are left out.
function element(kind, properties, ...children) {
  const [tag, ...classes] = kind.split('.');
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  node.append(...present(children));
  return node;
}

function fill(id, ...children) {
  byId(id).replaceChildren(...present(children));
}

const link = (text, onclick) => element('button.link', {onclick}, text);

// A heading that ends in # stands over numbers. A row is {cells, ...its element's properties}.
function table(headings, rows) {
  const cell = (tag, i, content) =>
      element(headings[i].endsWith('#') ? `${tag}.number` : tag, {}, content);
  return element(
      'table', {},
      element('thead', {},
              element('tr', {}, headings.map((text, i) => cell('th', i, text.replace('#', ''))))),
      element('tbody', {}, rows.map(({cells, ...properties}) =>
          element('tr', properties, cells.map((content, i) => cell('td', i, content))))));
}

// Parts are [share, colour], end to end.
function bar(parts) {
  return element('div.bar', {}, parts.map(([share, colour]) => share > 0 &&
      element('span', {style: `width: ${100 * share}%; background: ${colour}`})));
}

// Entries have a label, a colour and perhaps a meaning.
function legend(entries) {
  return entries.map(({label, colour, meaning}) => element(
      'span', {title: meaning ?? ''}, element('i', {style: `background: ${colour}`}), label));
}

// Rows have a label, a colour, a share and a figure.
function shares(rows) {
  return element('div.shares', {}, rows.map(({label, colour, share, figure, meaning}) => [
    element('span', {title: meaning ?? ''}, label), bar([[share, colour]]), element('span', {}, figure),
  ]));
}

// Shows what `describe(x, y)` returns for the point under the pointer.
function explainOnHover(node, describe) {
  const tip = byId('tip');
  node.addEventListener('pointerleave', () => { tip.hidden = true; });
  node.addEventListener('pointermove', event => {
    tip.textContent = describe(...pointIn(node, event)) ?? '';
    tip.hidden = tip.textContent === '';
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
  });
}

function pointIn(node, event) {
  const box = node.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

// Clears a canvas, and returns its context in CSS pixels.
function prepare(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext('2d');
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  context.textBaseline = 'middle';
  return context;
}

// Marks round cycles from `first` to `end`, which lie from `left` to the canvas's right edge.
function drawCycleAxis(context, first, end, left, y) {
  const width = context.canvas.clientWidth - left;
  const least = Math.max(1, (end - first) * 90 / width);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find(factor => power * factor >= least);
  context.fillStyle = '#626d7d';
  context.textAlign = 'left';
  for (let cycle = Math.ceil(first / step) * step; cycle < end; cycle += step) {
    const x = Math.round(left + (cycle - first) / (end - first) * width);
    context.fillRect(x, y, 1, 14);
    if (x + context.measureText(grouped(cycle)).width < left + width) {
      context.fillText(grouped(cycle), x + 4, y + 8);
    }
  }
}
