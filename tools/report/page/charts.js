// Rates over the whole of a launch or a run.

const CHART = {left: 40, top: 6, height: 96, axis: 18};

// Each layer has a label, a colour and a value for each interval. Those with `line` are not stacked.
function chartsOf(series) {
  const rate = (name, per = 1) => series.cycles.map((cycles, i) =>
      ratio(series[name]?.[i] ?? 0, cycles * per));
  const layer = (words, values, line = false) => ({...words, values, line});
  const refetches = rate('refetches');
  const throttles = series.excluded !== undefined;
  return [
    {
      title: 'Issue slots',
      top: 1,
      format: percent,
      layers: Object.entries(SLOTS).map(([name, words]) =>
          layer(words, rate(name, config.core.schedulers * config.gpu.cores))),
    },
    {
      title: throttles ? `Warps, and the limit of ${config.scheduler.policy}` : 'Warps',
      top: config.core.warps * config.gpu.cores,
      format: warps => String(Number(warps.toFixed(1))),
      layers: [layer(term('Resident', '#c9d9f4'), rate('resident')),
               throttles && layer(term('Within the limit, and not at a barrier', '#6a3fc0'),
                                  rate('admitted'), true)].filter(Boolean),
    },
    {
      title: 'LSU transactions in 100 cycles',
      format: each => String(Number((100 * each).toPrecision(2))),
      layers: [
        layer(OUTCOMES.hit, rate('l1_hits')),
        layer(OUTCOMES.merge, rate('l1_merges')),
        layer(term('Cold or invalidated', OUTCOMES.cold.colour),
              rate('l1_misses').map((misses, i) => misses - refetches[i])),
        layer(term('Evicted and fetched again', OUTCOMES.capacity.colour), refetches),
        layer(OUTCOMES.store, rate('l1_writes')),
        layer(OUTCOMES.atomic, rate('global_atomics')),
        layer(OUTCOMES.group, rate('group_accesses')),
      ],
    },
    {
      title: `Bus, in bytes a cycle${config.gpu.queues > 1 ? ', of all kernels' : ''}`,
      top: (config.axi.masters ?? 1) *
          Math.min(config.memory.model === 'dram' ? Infinity : config.memory.bytes_per_cycle,
                   config.axi.data_width / 4),
      format: bytes => String(Number(bytes.toFixed(1))),
      layers: [layer(term('Read', '#4e79c4'), rate('bytes_read')),
               layer(term('Written', OUTCOMES.store.colour), rate('bytes_written'))],
    },
  ];
}

// Interval i lasts from edges[i] up to edges[i + 1].
function drawChart(canvas, {layers, top, format}, edges) {
  const context = prepare(canvas, CHART.top + CHART.height + CHART.axis);
  const stacked = layers.filter(layer => !layer.line);
  const heights = edges.slice(1).map(() => 0);
  top ??= Math.max(0.01, ...heights.map((_, i) => sum(stacked.map(layer => layer.values[i]))));
  const width = canvas.clientWidth - CHART.left;
  const x = i => Math.round(CHART.left + ratio(edges[i] - edges[0], edges.at(-1) - edges[0]) * width);
  const y = value => CHART.top + Math.round(CHART.height * (1 - Math.min(1, value / top)));

  context.fillStyle = '#f6f7fa';
  context.fillRect(CHART.left, CHART.top, width, CHART.height);
  for (const {values, colour} of stacked) {
    context.fillStyle = colour;
    values.forEach((value, i) => {
      const base = y(heights[i]);
      const summit = y(heights[i] += value);
      context.fillRect(x(i), summit, x(i + 1) - x(i), base - summit);
    });
  }
  for (const {values, colour} of layers.filter(layer => layer.line)) {
    context.beginPath();
    values.forEach((value, i) => {
      context.lineTo(x(i), y(value));
      context.lineTo(x(i + 1), y(value));
    });
    Object.assign(context, {strokeStyle: colour, lineWidth: 2}).stroke();
  }
  drawCycleAxis(context, edges[0], edges.at(-1), CHART.left, CHART.top + CHART.height + 1);
  context.textAlign = 'right';
  for (const value of [0, top / 2, top]) context.fillText(format(value), CHART.left - 5, y(value));
}

function showCharts() {
  // Launches that share their figures have no series of their own.
  const shared = view.launch.series === null;
  const whole = shared || byId('whole-run').checked;
  byId('whole-run-label').hidden = shared || report.launches.length === 1;
  const series = whole ? detail.series : view.launch.series;
  const edges = [series.first];
  for (const cycles of series.cycles) edges.push(edges.at(-1) + cycles);
  fill('history-span', `${whole ? 'all launches' : 'this launch'}, in steps of ` +
                           counted(series.cycles[0], 'cycle'));

  const charts = chartsOf(series).map(chart => {
    const layers = chart.layers.filter(layer => layer.values.some(value => value > 0));
    const canvas = element('canvas', {ariaLabel: chart.title});
    explainOnHover(canvas, x => {
      const share = (x - CHART.left) / (canvas.clientWidth - CHART.left);
      const cycle = edges[0] + share * (edges.at(-1) - edges[0]);
      const i = firstWhere(edges.length - 2, at => edges[at + 1] > cycle);
      return [`Cycles ${grouped(edges[i])} to ${grouped(edges[i + 1] - 1)}`,
              ...layers.map(({label, values}) => `${label}: ${chart.format(values[i])}`)].join('\n');
    });
    return {...chart, layers, canvas};
  });
  fill('charts', charts.map(({title, layers, canvas}) => element(
      'div', {}, element('h3', {}, title), canvas, element('div.legend', {}, legend(layers)))));
  for (const chart of charts) drawChart(chart.canvas, chart, edges);
}
