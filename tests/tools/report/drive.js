// Uses a report as a reader would. report_test.cpp puts this at the top of a page, and after the
// page's own script a call of drive(); what went wrong then replaces the body.
'use strict';

const problems = [];
addEventListener('error', event => problems.push(event.error?.stack ?? event.message));
addEventListener('securitypolicyviolation', event => problems.push(`loads ${event.blockedURI}`));

const one = selector => document.querySelector(selector);
const every = selector => [...document.querySelectorAll(selector)];
const textOf = selector => one(selector).textContent;
const rowWith = (pane, text) => every(`.${pane} .rows .row`).find(row => row.textContent.includes(text));
const lit = node => [...node.querySelectorAll('.mask i')].map(lane => lane.className ? 1 : 0).join('');
const press = key => one('#warps').dispatchEvent(new KeyboardEvent('keydown', {key}));
const cyclesInView = () => timeline.end - timeline.first;

function expect(actual, wanted) {
  if (wanted instanceof RegExp ? wanted.test(actual) : actual === wanted) return;
  problems.push(new Error(`got ${actual}, wanted ${wanted}`).stack);
}

function point(kind, node, x, y, more = {}) {
  const box = node.getBoundingClientRect();
  const Kind = kind === 'wheel' ? WheelEvent : PointerEvent;
  node.dispatchEvent(new Kind(kind, {bubbles: true, clientX: box.left + x, clientY: box.top + y, ...more}));
}

function pick(selector, value) {
  one(selector).value = value;
  one(selector).dispatchEvent(new Event('change'));
}

function colourAt(x, y) {
  const [r, g, b] = one('#warps').getContext('2d').getImageData(x, y, 1, 1).data;
  return `#${(1 << 24 | r << 16 | g << 8 | b).toString(16).slice(1)}`;
}

// The lines' figures add up to the hardware's, and so does the timeline if it is `whole`.
function checkTotals(whole) {
  const {code, counters, lives} = view.launch;
  const total = totalOf(code);
  expect(total.issued, counters.issued);
  expect(total.states[ISSUED], counters.issued);
  expect(total.splits, counters.divergent_branches);
  expect(sum(total.uses.map(use => use.outcomes.hit)), counters.l1_hits);
  expect(sum(source.hsail.lines.map(line => line.total?.issued ?? 0)), counters.issued);
  if (view.launch.series) expect(sum(view.launch.series.issued), counters.issued);
  if (!whole) return;
  expect(sum(lives.map(life => life.grants.length)), counters.issued);
  expect(sum(lives.map(life => life.end - life.first)), sum(total.states));
}

// Chooses instructions all over the timeline.
function tour() {
  for (const life of view.launch.lives.slice(0, 3)) {
    for (let i = 0; i < life.grants.length; i += Math.ceil(life.grants.length / 5)) {
      chooseExecution(life.execution(i));
    }
    chooseExecution(life.execution(life.grants.length - 1));
  }
  for (const canvas of every('canvas')) point('pointermove', canvas, 200, 30);
}

const scenarios = {
  // paths.cl on tiny.
  reading() {
    checkTotals(true);
    expect(every('.pane:not([hidden])').length, 3);
    expect(every('#charts canvas').length, 4);

    rowWith('opencl', 'uint x = in[id]').click();
    expect(textOf('.machine .row.chosen'), /ld_global_u32/);
    expect(textOf('.hsail .row.chosen'), /ld_global/);
    expect(textOf('#transactions tbody'), /^[\d,]+in \+ \d+(Hit|Merged|Cold miss)$/);
    expect(lit(one('#lanes')), '1111');
    expect(every('.stages.chosen .track span').map(stage => stage.title.split(':')[0]).join(),
           /^Fetch,(I-buffer,)?Issue,LSU queue,Access,Data$/);

    // Even lanes run this, and only lane 0 of them.
    rowWith('opencl', 'x += in[x % 256]').click();
    expect(lit(one('#lanes')), '1000');
    const paths = every('#stack tbody tr').map(lit);
    expect(paths[0], '1000');
    expect(paths.at(-1), '1111');

    for (let i = 0; i < 12; ++i) one('#zoom-in').click();
    expect(cyclesInView(), FEWEST_CYCLES);
    const {life, index, granted} = view.execution;
    const y = AXIS + (life.row + 0.5) * timeline.rowHeight;
    const x = timeline.xOf(granted + 0.5);
    expect(colourAt(timeline.xOf(granted + 0.15), y), STATES.issued.colour);
    press('ArrowLeft');
    expect(view.execution.index, index - 1);
    timeline.reveal(granted);
    point('click', one('#warps'), timeline.xOf(granted + 0.5), y);
    expect(view.execution.index, index);
    point('pointermove', one('#warps'), timeline.xOf(granted + 0.5), y);
    expect(textOf('#tip'), /Issues.*\n.*paths\.cl:12$/);

    const first = timeline.first;
    point('pointerdown', one('#warps'), x, y);
    point('pointermove', one('#warps'), x - timeline.width / 2, y, {buttons: 1});
    expect(Math.round(timeline.first - first), FEWEST_CYCLES / 2);
    point('wheel', one('#warps'), x, y, {deltaY: 100, ctrlKey: true});
    expect(Math.round(cyclesInView()), 2 * FEWEST_CYCLES);
    one('#zoom-all').click();
    expect(cyclesInView(), timeline.most - timeline.least);
    pick('#colouring', 'group');
    expect(colourAt(timeline.xOf(view.launch.lives[0].first + 40), AXIS + 5), GROUP_COLOURS[0]);
    tour();
  },

  // atax, with a window in its first launch.
  switching() {
    const shown = [1, 0].map(index => {
      pick('#launch', index);
      checkTotals(false);
      expect(textOf('.opencl .row.chosen'), /a\[i \* columns \+ j\]/);
      tour();
      expect(textOf('.tile b'), grouped(report.launches[index].counters.cycles));
      return textOf('#window');
    });
    expect(shown[0], /no warp of this launch.*--report-cycles \d+:\d+/);
    expect(shown[1], /It holds 1,000 to 1,999 of/);
    every('#launch-table tbody tr')[1].click();
    expect(one('#launch').value, '1');
    one('#whole-run').click();
    expect(textOf('#history-span'), /^all launches/);
  },

  // Two kernels at once, on two cores.
  kernels() {
    checkTotals(true);
    tour();
    one('#zoom-all').click();
    const place = life => [timeline.xOf((life.first + life.end) / 2), AXIS + (life.row + 0.5) * timeline.rowHeight];
    const {index, lives: [own], neighbours: [other]} = view.launch;
    expect(timeline.rows.length, 8);
    expect(one('#colouring').value, 'kernel');
    expect(colourAt(...place(own)), GROUP_COLOURS[index]);
    expect(colourAt(...place(other)), GROUP_COLOURS[1 - index]);
    expect(textOf('#state-legend'), /one.*other|other.*one/);
    pick('#colouring', 'state');
    expect(colourAt(...place(other)), OTHER_KERNEL.colour);
    point('click', one('#warps'), ...place(other));
    expect(view.launch.index, 1 - index);
    checkTotals(true);
  },

  sharing() {
    pick('#launch', report.launches.length - 1);
    checkTotals(true);
    tour();
    expect(one('#launch').selectedOptions[0].textContent, '64 and 35 more: <img src=k>');
    expect(textOf('#buffers'), /<img src=z><\/script>\uFFFD/);
    expect(textOf('.opencl .rows'), /Its text is not known/);
    expect(every('img').length, 0);
  },

  hostile() {
    const markup = '\x3c/script><img src=x onerror="problems.push(1)">\x3c!--\x3cscript>{{detail}}';
    expect(textOf('.opencl .pane-title small'), '<img src=y>&amp;.cl');
    expect(rowWith('opencl', '<img').querySelector('.text').textContent, `// ${markup} \uFFFD\uFFFD é`);
    expect(textOf('.opencl .row.chosen'), /^4.*out\[/);
    expect(textOf('.failure pre'), /<img src=y>&amp;\.cl:4/);
    tour();
    expect(every('img').length, 0);
  },

  hung() {
    expect(textOf('.failure'), /Launch 0 failed.*hung/);
    tour();
  },

  empty() {
    expect(textOf('main'), 'No kernel was launched.');
  },
};

function drive(scenario) {
  try {
    scenarios[scenario]();
  } catch (error) {
    problems.push(error.stack);
  }
  document.head.replaceChildren();
  document.body.textContent = problems.length === 0 ? 'all is well' : problems.join('\n');
}
