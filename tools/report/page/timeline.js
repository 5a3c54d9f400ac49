// Warps by cycle. Where a pixel covers many cycles, a row is shared out among their states.

const GUTTER = 34;
const AXIS = 17;
const FEWEST_CYCLES = 24;

const timeline = {
  canvas: byId('warps'),
  first: 0,  // The cycles in view.
  end: 1,
  least: 0,  // Those that the launch has.
  most: 1,
  rows: [],  // The lives of each place for a warp.
  rowHeight: 0,

  get width() { return this.canvas.clientWidth - GUTTER; },
  xOf(cycle) { return GUTTER + (cycle - this.first) / (this.end - this.first) * this.width; },
  cycleAt(x) { return this.first + (x - GUTTER) / this.width * (this.end - this.first); },

  open() {
    const lives = view.launch.lives.filter(life => life.end > life.first);
    byId('timeline-body').hidden = lives.length === 0;
    this.rows = [];
    if (lives.length === 0) {
      fill('window', 'has no warp of this launch. To see some, run again with --report-cycles ' +
                         `${view.launch.start_cycle}:${view.launch.end_cycle}`);
      return;
    }
    for (const life of [...lives, ...view.launch.neighbours]) {
      while (this.rows.length <= life.row) this.rows.push([]);
      this.rows[life.row].push(life);
    }
    this.least = lives.reduce((cycle, life) => Math.min(cycle, life.first), Infinity);
    this.most = lives.reduce((cycle, life) => Math.max(cycle, life.end), 0);
    this.rowHeight = clamp(Math.floor(300 / this.rows.length), this.rows.length > 64 ? 3 : 7, 20);
    [this.first, this.end] = [this.least, this.most];
  },

  show(first, cycles) {
    const all = this.most - this.least;
    cycles = clamp(cycles, Math.min(FEWEST_CYCLES, all), all);
    this.first = clamp(first, this.least, this.most - cycles);
    this.end = this.first + cycles;
    this.draw();
  },

  // `cycle` stays where it is.
  zoom(factor, cycle) {
    const cycles = this.end - this.first;
    const chosen = view.execution?.granted;
    cycle ??= chosen >= this.first && chosen < this.end ? chosen : this.first + cycles / 2;
    const wanted = Math.max(FEWEST_CYCLES, cycles / factor);
    this.show(cycle - (cycle - this.first) * wanted / cycles, wanted);
  },

  reveal(cycle) {
    const cycles = this.end - this.first;
    const outside = cycle < this.first || cycle + 1 > this.end;
    this.show(outside ? cycle - cycles / 2 : this.first, cycles);
  },

  lifeAt(row, cycle) {
    return this.rows[row]?.find(life => life.first <= cycle && cycle < life.end);
  },

  pointAt(x, y) {
    const cycle = Math.floor(this.cycleAt(x));
    const life = x >= GUTTER && this.lifeAt(Math.floor((y - AXIS) / this.rowHeight), cycle);
    return life ? {life, cycle} : null;
  },

  // The colours in use, and a function that picks one for a span of a warp's life.
  colouring() {
    if (byId('colouring').value === 'state') {
      return {
        terms: [...stateTerms, OTHER_KERNEL],
        pick: (life, span) => life.isOwn ? life.states[span] : stateTerms.length,
      };
    }
    if (byId('colouring').value === 'kernel') {
      const names = [...new Set(report.launches.map(launch => launch.kernel))];
      return {
        terms: names.map((name, i) => term(name, GROUP_COLOURS[i % GROUP_COLOURS.length])),
        pick: life => names.indexOf(report.launches[life.data.profile].kernel),
      };
    }
    const [across, down] = view.launch.grid.map((size, i) => Math.ceil(size / view.launch.group[i]));
    return {
      terms: [...GROUP_COLOURS.map(colour => ({colour})), OTHER_KERNEL],
      pick: ({isOwn, data: {group: [x, y, z]}}) =>
          isOwn ? ((z * down + y) * across + x) % GROUP_COLOURS.length : GROUP_COLOURS.length,
    };
  },

  // How much of each column of pixels each colour takes in one row.
  coverage(lives, columns, {terms, pick}) {
    const covered = new Float32Array(columns * terms.length);
    const scale = columns / (this.end - this.first);
    for (const life of lives) {
      const {edges} = life;
      for (let i = life.spanAt(this.first); i < life.states.length && edges[i] < this.end; ++i) {
        const left = Math.max(0, (edges[i] - this.first) * scale);
        const right = Math.min(columns, (edges[i + 1] - this.first) * scale);
        const colour = pick(life, i);
        for (let x = Math.floor(left); x < right; ++x) {
          covered[x * terms.length + colour] += Math.min(right, x + 1) - Math.max(left, x);
        }
      }
    }
    return covered;
  },

  drawRows(context) {
    const colouring = this.colouring();
    const {terms} = colouring;
    const pixels = length => Math.round(length * devicePixelRatio);
    const columns = pixels(this.width);
    const height = pixels(this.rowHeight - 1);
    const image = context.createImageData(columns, height);
    const inks = terms.map(({colour}) => colour.match(/\w\w/g).map(digits => parseInt(digits, 16)));
    const seen = new Set();
    const {data} = image;
    this.rows.forEach((lives, row) => {
      const covered = this.coverage(lives, columns, colouring);
      data.fill(255);
      for (let x = 0; x < columns; ++x) {
        for (let colour = 0, base = 0; colour < terms.length; ++colour) {
          const summit = Math.min(height, base + covered[x * terms.length + colour] * height);
          if (summit === base) continue;
          seen.add(terms[colour]);
          // Colours that share a pixel are mixed.
          for (let y = Math.floor(base); y < summit; ++y) {
            const share = Math.min(summit, y + 1) - Math.max(base, y);
            const at = 4 * ((height - 1 - y) * columns + x);
            for (let i = 0; i < 3; ++i) data[at + i] -= share * (255 - inks[colour][i]);
          }
          base = summit;
        }
      }
      context.putImageData(image, pixels(GUTTER), pixels(AXIS + row * this.rowHeight));
    });
    fill('state-legend', terms[0].label ? legend(terms.filter(one => seen.has(one))) :
                                          'Each work-group has a colour, and colours repeat.');
  },

  // Close up, each issue shows its PC.
  drawPcs(context) {
    if (this.xOf(1) - this.xOf(0) < 17 || this.rowHeight < 9) return;
    Object.assign(context, {fillStyle: 'white', textAlign: 'center', font: '9px sans-serif'});
    for (const life of view.launch.lives) {
      const {grants, data, row} = life;
      let i = firstWhere(grants.length, at => grants[at] >= this.first);
      for (; grants[i] < this.end; ++i) {
        context.fillText(data.executions[i][0], this.xOf(grants[i] + 0.5),
                         AXIS + (row + 0.5) * this.rowHeight);
      }
    }
  },

  drawChoice(context) {
    const {life, granted} = view.execution;
    if (granted + 1 <= this.first || granted >= this.end) return;
    const left = this.xOf(granted);
    const width = this.xOf(granted + 1) - left;
    context.fillStyle = '#1c243066';
    context.fillRect(Math.floor(left + width / 2), AXIS, 1, this.rows.length * this.rowHeight);
    Object.assign(context, {strokeStyle: '#1c2430', lineWidth: 2});
    context.strokeRect(left - 2, AXIS + life.row * this.rowHeight - 1, width + 4, this.rowHeight + 1);
  },

  // With several cores, a name is CORE.WARP.
  drawRowNames(context) {
    const {warps} = config.core;
    context.fillText('Warp', 0, 9);
    context.textAlign = 'right';
    const step = this.rowHeight < 7 ? 8 : this.rowHeight < 12 ? 4 : 1;
    for (let row = 0; row < this.rows.length; ++row) {
      const name = config.gpu.cores > 1 ? `${Math.floor(row / warps)}.${row % warps}` : row;
      if (row % warps % step === 0) context.fillText(name, GUTTER - 7, AXIS + (row + 0.5) * this.rowHeight);
    }
  },

  draw() {
    if (this.rows.length === 0 || this.width <= 0) return;
    const context = prepare(this.canvas, AXIS + this.rows.length * this.rowHeight + 2);
    this.drawRows(context);
    drawCycleAxis(context, this.first, this.end, GUTTER, 1);
    this.drawRowNames(context);
    this.drawPcs(context);
    if (view.execution) this.drawChoice(context);
    const range = (first, end) => `${grouped(Math.floor(first))} to ${grouped(Math.ceil(end) - 1)}`;
    const issues = sum(view.launch.lives.map(life => life.grants.length));
    fill('window', `cycles ${range(this.first, this.end)}`,
         issues < view.launch.traced.issued &&
             `. It holds ${range(this.least, this.most)} of a launch that runs to ` +
                 `${grouped(view.launch.end_cycle)}; --report-cycles chooses others`);
  },

  describe(x, y) {
    const point = this.pointAt(x, y);
    if (!point) return null;
    const {life, cycle} = point;
    if (!life.isOwn) return `Launch ${launchName(report.launches[life.data.profile])}; click to open it`;
    const span = life.spanAt(cycle);
    const instruction = life.executionAt(cycle)?.instruction;
    return present([
      `Cycle ${grouped(cycle)} · ${life.name}`,
      `${stateTerms[life.states[span]].label}, ` +
          counted(life.edges[span + 1] - life.edges[span], 'cycle'),
      instruction && `${instruction.text} · ${placeName(instruction)}`,
    ]).join('\n');
  },

  // The nearest warp above or below that has an instruction at the chosen one's cycle.
  neighbour({life, granted}, direction) {
    for (let row = life.row + direction; this.rows[row]; row += direction) {
      const other = this.lifeAt(row, granted);
      const execution = other?.isOwn && other.executionAt(granted);
      if (execution) return execution;
    }
    return null;
  },

  listen() {
    const {canvas} = this;
    explainOnHover(canvas, (x, y) => this.describe(x, y));
    let drag = null;
    canvas.onpointerdown = event => { drag = {x: event.clientX, first: this.first, moved: false}; };
    addEventListener('pointermove', event => {
      if (!drag || event.buttons === 0) return;
      drag.moved ||= Math.abs(event.clientX - drag.x) > 3;
      const cycles = this.end - this.first;
      if (drag.moved) this.show(drag.first - (event.clientX - drag.x) / this.width * cycles, cycles);
    });
    addEventListener('pointerup', () => setTimeout(() => { drag = null; }));
    canvas.onclick = event => {
      const point = !drag?.moved && this.pointAt(...pointIn(canvas, event));
      if (!point) return;
      if (point.life.isOwn) chooseExecution(point.life.executionAt(point.cycle));
      else chooseLaunch(point.life.data.profile);
    };
    const cycleOf = event => this.cycleAt(pointIn(canvas, event)[0]);
    canvas.ondblclick = event => this.zoom(4, cycleOf(event));
    canvas.addEventListener('wheel', event => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(2 ** clamp(-event.deltaY / 100, -1, 1), cycleOf(event));
    }, {passive: false});
    canvas.onkeydown = event => {
      const chosen = view.execution;
      const action = {
        '+': () => this.zoom(2),
        '=': () => this.zoom(2),
        '-': () => this.zoom(0.5),
        ArrowLeft: () => chooseExecution(chosen?.life.execution(chosen.index - 1)),
        ArrowRight: () => chooseExecution(chosen?.life.execution(chosen.index + 1)),
        ArrowUp: () => chooseExecution(chosen && this.neighbour(chosen, -1)),
        ArrowDown: () => chooseExecution(chosen && this.neighbour(chosen, 1)),
      }[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
    byId('zoom-in').onclick = () => this.zoom(2);
    byId('zoom-out').onclick = () => this.zoom(0.5);
    byId('zoom-all').onclick = () => this.show(this.least, this.most - this.least);
    byId('colouring').onchange = () => this.draw();
  },
};
