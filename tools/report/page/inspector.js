// One warp's run of one instruction: its stages among its neighbours', lanes, stack and accesses.

const NEIGHBOURS = 4;
const FETCH_CYCLES = 3;
const NO_JOIN = 2 ** 19 - 1;

function lanesOf(mask) {
  const bits = BigInt(`0x${mask}`);
  return Array.from({length: config.core.lanes}, (_, lane) => (bits >> BigInt(lane) & 1n) === 1n);
}

function maskView(mask) {
  const lanes = lanesOf(mask);
  return element('span.mask', {
    style: `--lane: ${clamp(Math.floor(96 / lanes.length), 2, 8)}px`,
    title: `Lanes ${lanes.flatMap((on, lane) => on ? [lane] : []).join(', ')}`,
  }, lanes.map(on => element(on ? 'i.on' : 'i', {})));
}

// Each is {term, first, end}.
function stagesOf({instruction, decoded, granted, issued, finished, nextDecoded, transactions}) {
  const ends = [['fetch', decoded + 1], ['buffer', granted], ['issue', issued]];
  if (instruction.unit === 'control') {
    ends.push(['control', nextDecoded]);
  } else if (instruction.unit !== 'lsu') {
    ends.push(['execute', finished]);
  } else if (transactions.length > 0) {
    ends.push(['queue', transactions[0].cycle], ['access', transactions.at(-1).cycle + 1],
              ['data', finished]);
  }
  const stages = [];
  let first = decoded + 1 - FETCH_CYCLES;
  for (const [name, end] of ends) {
    if (end === null || end <= first) continue;
    stages.push({term: STAGES[name], first, end});
    first = end;
  }
  return stages;
}

function pipelineView(chosen) {
  const {life, index} = chosen;
  const count = 2 * NEIGHBOURS + 1;
  const top = Math.max(0, Math.min(index - NEIGHBOURS, life.grants.length - count));
  const rows = present(Array.from({length: count}, (_, i) => life.execution(top + i)))
                   .map(execution => ({execution, stages: stagesOf(execution)}));
  const all = rows.flatMap(row => row.stages);
  const origin = Math.min(...all.map(stage => stage.first));
  const cycles = Math.max(...all.map(stage => stage.end)) - origin;
  const box = ({term, first, end}) => element('span', {
    title: `${term.label}: cycles ${grouped(first)} to ${grouped(end - 1)}`,
    style: `left: ${100 * (first - origin) / cycles}%; width: ${100 * (end - first) / cycles}%; ` +
           `background: ${term.colour}`,
  }, (end - first) / cycles > 0.014 * String(end - first).length + 0.01 && end - first);
  return element(
      'div', {id: 'pipeline'},
      element('h3', {}, `Pipeline, cycles ${grouped(origin)} to ${grouped(origin + cycles - 1)}`),
      rows.map(({execution, stages}) => element(
          execution.index === index ? 'div.stages.chosen' : 'div.stages',
          {onclick: () => chooseExecution(execution)},
          element('code', {}, `${String(execution.instruction.pc).padStart(4)} `,
                  execution.instruction.text),
          element('div.track', {}, stages.map(box)))),
      element('div.legend', {},
              legend(Object.values(STAGES).filter(one => all.some(stage => stage.term === one)))));
}

// What the warp did between the grant before and this one.
function waitsOf({life, index, granted, awaited}) {
  const since = index > 0 ? life.grants[index - 1] + 1 : life.first;
  const waits = life.cyclesByState(since, granted).flatMap((cycles, state) => {
    if (cycles <= 0) return [];
    const cause = detail.states[state] === 'memory' && awaited ? ` (PC ${awaited.pc})` : '';
    return [{...stateTerms[state], label: `${stateTerms[state].label}${cause} ${grouped(cycles)}`}];
  });
  if (waits.length === 0) return '.';
  return [`, after ${counted(granted - since, 'cycle')}:`, element('span.legend', {}, legend(waits))];
}

// The path that runs is on top. A frame holds a side that has yet to run, and the place to meet.
function stackView({instruction, mask, frames}) {
  const row = (role, pc, lanes) =>
      ({cells: [role, pc === NO_JOIN ? 'end' : pc, maskView(lanes)]});
  return element('div.scrolls', {id: 'stack'}, table(['Path', 'PC#', 'Lanes'], [
    row('Running', instruction.pc, mask),
    ...[...frames].reverse().flatMap(({branch, join, outer, waitingPc, waiting}) => [
      ...waiting === '0' ? [] : [row(`Other side of ${branch}`, waitingPc, waiting)],
      row(`Join of ${branch}`, join, outer),
    ]),
  ]));
}

function transactionsView({instruction, transactions}) {
  if (transactions.length === 0) {
    return element('p.faint', {}, instruction.unit === 'lsu' ? 'The launch ended before its first.' :
                                                               'It uses no memory.');
  }
  const place = ({outcome, buffer, offset}) => outcome !== 'fence' && element(
      'code', {}, view.launch.buffers[buffer].name, outcome !== 'group' && ` + ${offset}`);
  return element('div.scrolls', {}, table(
      ['Cycle#', 'Line', 'Lanes', 'Outcome'], transactions.map(transaction => ({
        cells: [grouped(transaction.cycle), place(transaction), maskView(transaction.lanes),
                element('span.legend', {}, legend([OUTCOMES[transaction.outcome]]))],
      }))));
}

function showInspector() {
  const chosen = view.execution;
  byId('inspector').hidden = !chosen;
  if (!chosen) return;
  const {life, instruction, mask, granted, finished, transactions} = chosen;
  const active = lanesOf(mask).filter(Boolean).length;
  fill('inspector',
       pipelineView(chosen),
       element('div', {},
               element('h3', {}, `PC ${instruction.pc} · `,
                       link(placeName(instruction), () => byId('source').scrollIntoView())),
               element('p', {id: 'chosen'}, `${life.name}, granted in cycle ${grouped(granted)}`,
                       waitsOf(chosen), finished === null && ' The launch ended before it did.'),
               element('h3', {}, `${active} of ${counted(config.core.lanes, 'lane')}`),
               element('div', {id: 'lanes'}, maskView(mask)),
               element('h3', {}, 'SIMT stack'), stackView(chosen)),
       element('div', {id: 'transactions'},
               element('h3', {}, transactions.length === 0 ? 'Memory transactions' :
                                     counted(transactions.length, 'memory transaction')),
               transactionsView(chosen)));
}
