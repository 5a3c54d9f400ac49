// Keeps the views in step with what the reader chooses.

// One of the timeline's runs of an instruction: the nearest to the middle of the view.
function executionOf(instruction) {
  const middle = (timeline.first + timeline.end) / 2;
  let best = null;
  for (const life of view.launch.lives) {
    const {executions} = life.data;
    for (let index = 0; index < executions.length; ++index) {
      if (executions[index][0] !== instruction.pc) continue;
      const distance = Math.abs(life.grants[index] - middle);
      if (best === null || distance < best.distance) best = {life, index, distance};
    }
  }
  return best && best.life.execution(best.index);
}

function inspect(execution) {
  view.execution = execution;
  showInspector();
  if (execution) timeline.reveal(execution.granted);
  else timeline.draw();
}

function chooseExecution(execution) {
  if (!execution) return;
  inspect(execution);
  source.choose(execution.instruction);
}

function chooseInstruction(instruction, related, origin) {
  // The inspector's height varies, and the row under the pointer should stay there.
  const top = byId('source').getBoundingClientRect().top;
  source.choose(instruction, related, origin);
  inspect(executionOf(instruction));
  if (origin) scrollBy(0, byId('source').getBoundingClientRect().top - top);
}

function chooseLaunch(index) {
  view.launch = openLaunch(index);
  view.execution = null;
  byId('launch').value = index;
  showSummary();
  showCharts();
  timeline.open();
  source.open();
  const {findings, code} = view.launch;
  chooseInstruction(findings.length > 0 ? code[findings[0].pc] : hottest(code));
}

function start() {
  const {launches, failures} = report;
  showFailures();
  byId('launch').hidden = byId('launches').hidden = launches.length < 2;
  byId('kernel').hidden = launches.length > 1;
  if (launches.length === 0) {
    document.querySelector('main').replaceChildren(element('div.card', {}, 'No kernel was launched.'));
    return;
  }
  fill('launch', launches.map((launch, value) => element('option', {value}, launchName(launch))));
  byId('launch').onchange = event => chooseLaunch(Number(event.target.value));
  byId('whole-run').onchange = showCharts;
  addEventListener('resize', () => {
    timeline.draw();
    showCharts();
  });
  timeline.listen();
  source.listen();
  showConfiguration();
  showLineages();
  if (launches.some(launch => launch.counters.other_kernel > 0)) byId('colouring').value = 'kernel';

  // The first that failed, or else the longest.
  const failed = launches.findIndex(launch => launch.number === failures[0]?.launch);
  const cycles = launches.map(launch => launch.counters.cycles);
  chooseLaunch(failed >= 0 ? failed : cycles.indexOf(Math.max(...cycles)));
}

start();
