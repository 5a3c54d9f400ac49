// OpenCL C, HSAIL and machine code side by side. Only the rows in view are in the document.

const ROW_HEIGHT = 18;
const KEYWORDS = 'kernel|global|local|constant|private|const|void|if|else|for|while|do|return|' +
                 'break|continue|switch|case|default|struct|typedef|bool|size_t|' +
                 '(?:u?(?:char|short|int|long)|float)\\d*';
const TOKENS = new RegExp(`(//.*)|\\b((?:__)?(?:${KEYWORDS}))\\b`, 'g');

// As clang counts lines. The HSAIL parser ends them at \n alone.
const linesOf = (text, ends = /\r\n|\r|\n/) => text.replace(/^\uFEFF/, '').trimEnd().split(ends);

function highlighted(text) {
  const parts = text.split(TOKENS);
  return parts.map((part, i) =>
      part && (i % 3 === 0 ? part : element(i % 3 === 1 ? 'span.comment' : 'span.keyword', {}, part)));
}

const inGlobal = use => use.outcomes.group === 0 && use.accesses > 0;
const inGroup = use => use.outcomes.group > 0 && use.accesses > 0;
const each = use => use.transactions / use.accesses;
const conflictsOf = uses => sum(uses.filter(inGroup).map(use => use.transactions - use.fewest));
const figure = (text, poor = false) => element(poor ? 'span.poor' : 'span', {}, text);

// A column is left out if it is `needed` by no line of the kernel.
const COLUMNS = [
  {
    title: 'Issued',
    meaning: 'Warp instructions executed',
    cell: ({issued}) => figure(brief(issued)),
  },
  {
    title: 'Lanes',
    meaning: 'The share of lanes that were active',
    needed: ({laneUse}) => laneUse < 1,
    cell: ({laneUse, issued}) => figure(issued > 0 && percent(laneUse), laneUse < 0.75),
  },
  {
    title: 'Splits',
    meaning: "Times that a warp's lanes went both ways",
    needed: ({splits}) => splits > 0,
    cell: ({splits}) => figure(splits > 0 && brief(splits), true),
  },
  {
    title: 'Trans.',
    meaning: 'Transactions per access to global memory, for the buffer that takes most',
    needed: ({uses}) => uses.some(inGlobal),
    cell: ({uses}) => {
      const [worst] = uses.filter(inGlobal).sort((a, b) => each(b) - each(a));
      return figure(worst && each(worst).toFixed(1), worst?.transactions > 2 * worst?.fewest);
    },
  },
  {
    title: 'Confl.',
    meaning: 'Passes through group memory that bank conflicts added',
    needed: ({uses}) => uses.some(inGroup),
    cell: ({uses}) => figure(uses.some(inGroup) && brief(conflictsOf(uses)), conflictsOf(uses) > 0),
  },
  {
    title: 'Stalls',
    kind: '.stalls',
    meaning: 'Cycles in which warps waited here, by cause',
    cell: ({states}, mostStalls) => element('span.stalls', {}, bar(states.map((cycles, state) =>
        [state === ISSUED ? 0 : ratio(cycles, mostStalls), stateTerms[state].colour]))),
  },
];

class Pane {
  constructor(kind, title) {
    Object.assign(this, {kind, title, lines: [], columns: []});
    this.heading = element('div.pane-title', {});
    this.head = element('div.row.head', {});
    this.content = element('div', {});
    this.scroller = element('div.rows', {onscroll: () => this.draw()}, this.content);
    this.node = element(`div.pane.${kind}`, {}, this.heading, this.head, this.scroller);
    this.toggle = element('input', {type: 'checkbox', checked: true, onchange: () => {
      this.node.hidden = !this.toggle.checked;
      source.refresh();
    }});
  }

  // A line has a number, a text and its instructions.
  set(subtitle, lines, columns) {
    const flagged = new Set(view.launch.findings.map(finding => view.launch.code[finding.pc]));
    const mistakeOn = ({instructions}) => view.launch.mistakes.find(
        ({pcs}) => pcs.some(pc => instructions.includes(view.launch.code[pc])));
    this.columns = columns;
    this.lines = lines.map(line => ({
      ...line,
      total: totalOf(line.instructions),
      mistake: mistakeOn(line),
      flagged: line.instructions.some(instruction => flagged.has(instruction)),
    }));
    this.mostStalls = this.lines.reduce((most, line) => Math.max(most, line.total?.stalls ?? 0), 0);
    this.heading.replaceChildren(this.title, subtitle);
    this.head.replaceChildren(element(
        'div.figures', {}, element('span.line', {}, this.kind === 'machine' ? 'PC' : 'Line'),
        columns.map(({title, meaning, kind = ''}) => element(`span${kind}`, {title: meaning}, title))));
    this.content.style.height = `${lines.length * ROW_HEIGHT}px`;
  }

  row(line, index) {
    const {number, text, instructions, total, flagged, mistake} = line;
    const row = element(
        'div.row', {style: `top: ${index * ROW_HEIGHT}px`},
        element('div.figures', {},
                element(flagged ? 'span.line.flagged' : 'span.line', {}, number),
                this.columns.map(({cell, kind = ''}) =>
                    total ? cell(total, this.mostStalls) : element(`span${kind}`, {}))),
        element('span.text', {}, this.kind === 'opencl' ? highlighted(text) : text));
    if (instructions.length === 0) return row;
    row.classList.add('code');
    row.classList.toggle('mistake', Boolean(mistake));
    if (mistake) row.title = mistake.message;
    row.classList.toggle('idle', !total);
    row.classList.toggle('related', instructions.some(one => source.related.has(one)));
    row.classList.toggle('chosen', instructions.includes(source.instruction));
    row.onclick = () => chooseInstruction(hottest(instructions), instructions, this);
    return row;
  }

  draw() {
    const top = Math.max(0, Math.floor(this.scroller.scrollTop / ROW_HEIGHT) - 10);
    this.content.replaceChildren(
        ...this.lines.slice(top, top + 50).map((line, i) => this.row(line, top + i)));
  }

  reveal(instruction) {
    const y = this.lines.findIndex(line => line.instructions.includes(instruction)) * ROW_HEIGHT;
    const {scrollTop, clientHeight} = this.scroller;
    if (y >= 0 && (y < scrollTop || y + 2 * ROW_HEIGHT > scrollTop + clientHeight)) {
      this.scroller.scrollTop = Math.round((y - clientHeight / 2) / ROW_HEIGHT) * ROW_HEIGHT;
    }
  }
}

// The one that warps spent most cycles on.
function hottest(instructions) {
  const cycles = ({figures}) => figures ? sum(figures.states) + figures.awaited : 0;
  return instructions.reduce((best, one) => cycles(one) > cycles(best) ? one : best);
}

// Gives each line of a text the instructions for which `lineOf` is its number.
function annotated(texts, lineOf) {
  const lines = texts.map((text, i) => ({number: i + 1, text, instructions: []}));
  for (const one of view.launch.code.slice(0, -1)) lines[lineOf(one) - 1]?.instructions.push(one);
  return lines;
}

const source = {
  opencl: new Pane('opencl', 'OpenCL C'),
  hsail: new Pane('hsail', 'HSAIL'),
  machine: new Pane('machine', 'Machine code'),
  file: null,
  instruction: null,
  related: new Set(),

  get panes() { return [this.opencl, this.hsail, this.machine]; },

  listen() {
    fill('panes', this.panes.map(pane => pane.node));
    fill('pane-switches', this.panes.map(pane => element('label', {}, pane.toggle, pane.title)));
  },

  open() {
    const {code, module} = view.launch;
    const whole = totalOf(code);
    this.columns = COLUMNS.filter(({needed}) => !needed || (whole && needed(whole)));
    this.files = [...new Set(code.filter(one => one.line > 0).map(one => one.file))];
    this.file = null;
    this.opencl.toggle.disabled = this.files.length === 0;
    this.opencl.node.hidden = this.files.length === 0 || !this.opencl.toggle.checked;
    if (this.files.length > 0) this.showFile(this.files[0]);

    const hsail = annotated(linesOf(module.hsail, /\r?\n/), one => one.hsailLine);
    this.hsail.set(element('small', {}, this.files.length === 0 && module.name),
                   hsail.filter(line => line.instructions.length > 0 ||
                                        !/^\s*(loc|pragma) [^;]*;$/.test(line.text)),
                   this.columns);
    // The last instruction stands for all that lies beyond the code.
    this.machine.set('', code.filter(one => one !== code.at(-1) || one.figures).map(one =>
        ({number: one.pc, text: one.text, instructions: [one]})), this.columns);
  },

  showFile(file) {
    if (file === this.file) return;
    this.file = file;
    const {files} = view.launch.module;
    const lineOf = one => one.file === file ? one.line : 0;
    const texts = files[file].text ? linesOf(files[file].text) : [];
    const lines = annotated(texts, lineOf);
    const beyond = new Map();
    for (const one of view.launch.code.slice(0, -1).filter(it => lineOf(it) > texts.length)) {
      if (!beyond.has(one.line)) {
        beyond.set(one.line, {number: one.line, text: '// Its text is not known.', instructions: []});
      }
      beyond.get(one.line).instructions.push(one);
    }
    const chooser = this.files.length === 1 ? element('small', {}, files[file].name) : element(
        'select', {ariaLabel: 'File', onchange: () => {
          this.showFile(Number(chooser.value));
          this.opencl.draw();
        }},
        this.files.map(one => element('option', {value: one, selected: one === file}, files[one].name)));
    this.opencl.set(chooser, lines.concat([...beyond.values()].sort((a, b) => a.number - b.number)),
                    this.columns);
  },

  // By default the instructions of the same line of C are related. `origin` does not scroll.
  choose(instruction, related, origin) {
    const {line, file} = instruction;
    related ??= line === 0 ? [instruction] :
                             view.launch.code.filter(one => one.line === line && one.file === file);
    Object.assign(this, {instruction, related: new Set(related)});
    if (line > 0) this.showFile(file);
    this.refresh(origin);
    const name = origin === this.machine ? `PC ${instruction.pc}` :
                 origin === this.hsail ? `HSAIL line ${instruction.hsailLine}` : placeName(instruction);
    this.explain(name, totalOf(related));
  },

  refresh(origin) {
    for (const pane of this.panes) {
      if (pane !== origin) pane.reveal(this.instruction);
      pane.draw();
    }
  },

  explain(name, total) {
    if (!total) return fill('line-detail', element('b', {}, name), ' never ran.');
    const {issued, laneUse, splits, stalls, states, uses} = total;
    const causes = states.flatMap((cycles, state) => state === ISSUED || cycles === 0 ? [] :
        [{...stateTerms[state], label: `${stateTerms[state].label} ${percent(cycles / stalls)}`}]);
    const traffic = use => element(
        'div.legend', {}, element('code', {}, view.launch.buffers[use.buffer].name),
        use.accesses > 0 && element('span', {}, `${each(use).toFixed(1)} transactions per access, ` +
            `where ${(use.fewest / use.accesses).toFixed(1)} would do`),
        legend(Object.entries(use.outcomes).filter(([, count]) => count > 0).map(([kind, count]) =>
            ({...OUTCOMES[kind], label: `${OUTCOMES[kind].label} ${grouped(count)}`}))));
    fill('line-detail',
         element('p', {}, element('b', {}, name),
                 `: ${counted(issued, 'warp instruction')} with ${percent(laneUse)} of their lanes`,
                 splits > 0 && `, ${counted(splits, 'split')}`,
                 `, and ${percent(ratio(stalls, totalOf(view.launch.code).stalls))} of all stalls.`),
         element('div.legend', {}, legend(causes)), uses.map(traffic));
  },
};
