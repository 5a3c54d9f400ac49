// Reads the data that page.cpp wrote.

const report = JSON.parse(byId('report-summary').textContent);
const detail = JSON.parse(byId('report-detail').textContent);
const config = report.config;
const UNITS = ['sp', 'sfu', 'lsu', 'control', 'dp'];
const stateTerms = detail.states.map(name => STATES[name]);
const ISSUED = detail.states.indexOf('issued');

// What the reader has chosen.
const view = {launch: null, execution: null};

// A view of `launches[index]`, which may stand for many launches of one kernel.
function openLaunch(index) {
  const profile = detail.profiles[index];
  const kernel = detail.kernels[profile.kernel];
  const code = kernel.code.map(([text, unit, file, line, hsailLine], pc) =>
      ({pc, text, unit: UNITS[unit], file, line, hsailLine, figures: null}));
  for (const [pc, issued, lanes, splits, awaited, states, traffic] of profile.rows) {
    code[pc].figures = {issued, lanes, splits, awaited, states, traffic};
  }
  const launch = report.launches[index];
  const overlaps = ({start_cycle: first, end_cycle: end}) =>
      config.gpu.queues > 1 && first < launch.end_cycle && launch.start_cycle < end;
  const livesOf = wanted =>
      detail.warps.filter(warp => wanted(warp.profile)).map(warp => new WarpLife(warp));
  return {
    ...launch,
    index,
    code,
    module: detail.modules[kernel.module],
    series: profile.series,
    lives: livesOf(profile => profile === index),
    neighbours: livesOf(profile => profile !== index && overlaps(report.launches[profile])),
  };
}

function launchName({kernel, number, count, child, parent}) {
  const member = index => index === 0 ? `${number}` : `${number}.${index}`;
  if (count > 1) return `${member(child)} and ${grouped(count - 1)} more: ${kernel}`;
  return `${member(child)}: ${kernel}${child === 0 ? '' : `, from ${member(parent)}`}`;
}

function placeName(instruction) {
  if (instruction.line === 0) return `HSAIL line ${instruction.hsailLine}`;
  return `${view.launch.module.files[instruction.file].name.split('/').pop()}:${instruction.line}`;
}

// The figures of several instructions together, or null if none of them ran.
function totalOf(instructions) {
  const all = instructions.map(instruction => instruction.figures).filter(Boolean);
  if (all.length === 0) return null;
  const total = key => sum(all.map(figures => figures[key]));
  const states = detail.states.map((_, state) => sum(all.map(figures => figures.states[state])));
  const buffers = new Map();
  for (const [buffer, accesses, transactions, fewest, outcomes] of all.flatMap(one => one.traffic)) {
    const use = buffers.get(buffer) ?? {buffer, accesses: 0, transactions: 0, fewest: 0, outcomes: {}};
    buffers.set(buffer, use);
    use.accesses += accesses;
    use.transactions += transactions;
    use.fewest += fewest;
    detail.outcomes.forEach((name, i) => {
      use.outcomes[name] = (use.outcomes[name] ?? 0) + outcomes[i];
    });
  }
  return {
    issued: total('issued'),
    laneUse: ratio(total('lanes'), total('issued') * config.core.lanes),
    splits: total('splits'),
    awaited: total('awaited'),
    states,
    stalls: sum(states) - states[ISSUED],
    uses: [...buffers.values()],
  };
}

// A warp from its start to its end, as far as the timeline has it.
class WarpLife {
  constructor(data) {
    this.data = data;
    this.row = data.core * config.core.warps + data.warp;
    const kinds = detail.states.length;
    // Span i is in states[i] from edges[i] up to edges[i + 1].
    const {spans, executions, first} = data;
    this.states = new Uint8Array(spans.length);
    this.edges = new Float64Array(spans.length + 1);
    this.first = this.end = this.edges[0] = first;
    for (let i = 0; i < spans.length; ++i) {
      this.states[i] = spans[i] % kinds;
      this.edges[i + 1] = this.end += Math.floor(spans[i] / kinds);
    }
    this.grants = new Float64Array(executions.length);
    for (let i = 0, cycle = first; i < executions.length; ++i) {
      this.grants[i] = cycle += executions[i][2];
    }
  }

  // Whether it belongs to the launch in view.
  get isOwn() { return this.data.profile === view.launch.index; }

  get name() {
    const {core, warp, group, index} = this.data;
    const dimensions = Math.max(1, view.launch.grid.findLastIndex(size => size > 1) + 1);
    return `${config.gpu.cores > 1 ? `Core ${core}, warp` : 'Warp'} ${warp} ` +
           `(warp ${index} of group ${group.slice(0, dimensions)})`;
  }

  spanAt(cycle) {
    return Math.max(0, firstWhere(this.states.length, i => this.edges[i + 1] > cycle));
  }

  // The instruction that the warp issues or waits for, or the branch or barrier that holds it.
  executionAt(cycle) {
    const next = firstWhere(this.grants.length, i => this.grants[i] >= cycle);
    const before = this.execution(next - 1);
    const state = detail.states[this.states[this.spanAt(cycle)]];
    const held = ['fetch', 'barrier'].includes(state) && before?.instruction.unit === 'control';
    return held ? before : this.execution(next) ?? before;
  }

  // A cycle is null if the launch ended before it.
  execution(index) {
    if (this.data.executions[index] === undefined) return null;
    const [pc, mask, , buffered, issued, finished, stack, awaited, ...passes] =
        this.data.executions[index];
    const granted = this.grants[index];
    const following = this.data.executions[index + 1];
    const {code} = view.launch;
    return {
      life: this,
      index,
      instruction: code[pc],
      mask,
      decoded: granted - buffered,
      granted,
      issued: issued > 0 ? granted + issued : null,
      finished: finished > 0 ? granted + finished : null,
      nextDecoded: following ? this.grants[index + 1] - following[3] : null,
      awaited: code[awaited],
      frames: this.data.stacks[stack].map(([branch, join, outer, waitingPc, waiting]) =>
          ({branch, join, outer, waitingPc, waiting})),
      transactions: passes.map(([after, outcome, lanes, buffer, offset]) =>
          ({cycle: granted + after, outcome: detail.outcomes[outcome], lanes, buffer, offset})),
    };
  }

  // The cycles in each state from `first` up to `end`.
  cyclesByState(first, end) {
    const cycles = detail.states.map(() => 0);
    for (let i = this.spanAt(first); i < this.states.length && this.edges[i] < end; ++i) {
      cycles[this.states[i]] += Math.min(end, this.edges[i + 1]) - Math.max(first, this.edges[i]);
    }
    return cycles;
  }
}
