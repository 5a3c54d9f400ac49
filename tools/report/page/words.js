// The names and colours of what the data counts. A cause has one colour throughout.

const term = (label, colour, meaning) => ({label, colour, meaning});
const ACCENT = '#2457c5';

const STATES = {
  issued: term('Issues', '#178a4c', 'The scheduler chose the warp'),
  ready: term('Ready', '#a9dcb4', 'It could issue, but another was chosen or the collector was full'),
  lsu_busy: term('LSU busy', '#d6453d', 'Its access finds no room in the load/store queue'),
  sfu_busy: term('SFU busy', '#d970b8', 'The special function unit holds another instruction'),
  sp_busy: term('SP busy', '#8c5a3c', 'The SP is yielding its write port, or the DP unit is full'),
  throttled: term('Throttled', '#8461c9', 'The scheduling policy holds it back'),
  memory: term('Waits for memory', '#f2a444', 'It depends on an unfinished load, store or atomic'),
  result: term('Waits for a result', '#f3dd8a', 'It depends on unfinished arithmetic'),
  fetch: term('Branch or fetch', '#8fbce6', 'Its next instruction is not in the I-buffer yet'),
  barrier: term('At a barrier', '#4f6178', 'It waits for the rest of its group'),
};

// The hardware's counters of issue slots.
const SLOTS = {
  issued: term('Issued', STATES.issued.colour),
  other_kernel: term('Another kernel issued', '#6cc5d3'),
  collector_full: term('Register bank conflict', STATES.ready.colour),
  lsu_busy: STATES.lsu_busy,
  sfu_busy: STATES.sfu_busy,
  sp_busy: STATES.sp_busy,
  throttled: STATES.throttled,
  dependency: term('Dependency', STATES.memory.colour),
  ibuffer_empty: STATES.fetch,
  barrier: STATES.barrier,
  no_warp: term('No warp', '#dde2ea'),
};

const OUTCOMES = {
  hit: term('Hit', '#178a4c', 'The line was in the L1'),
  merge: term('Merged', '#a9dcb4', 'The line was on its way already'),
  cold: term('Cold miss', '#8fbce6', "The launch's first fetch of the line"),
  capacity: term('Capacity miss', '#d6453d', 'Evicted, as from any LRU cache of this size'),
  conflict: term('Conflict miss', '#d970b8', 'Evicted, though a fully associative cache would have it'),
  invalidated: term('Invalidated', '#8461c9', 'Dropped by an acquire, an atomic or a store'),
  store: term('Store', '#f2a444', 'Written through to memory'),
  atomic: term('Atomic', '#8c5a3c', 'Performed in the memory port, a lane at a time'),
  group: term('Group pass', '#4f6178', 'One word from each bank of group memory'),
  fence: term('Fence', '#dde2ea', 'Memory has answered every earlier access'),
};

const STAGES = {
  fetch: term('Fetch', '#8fbce6', 'The address, tag and decode stages, which never wait'),
  buffer: term('I-buffer', '#dde2ea', "From decode to the scheduler's grant"),
  issue: term('Issue', '#4db87c', 'From the grant to the operand collector'),
  execute: term('Execute', '#8fd6d0', 'Reading operands, and the SP or SFU, up to the write'),
  queue: term('LSU queue', '#f0a8a3', 'Reading operands, the queue, and working out addresses'),
  access: term('Access', '#e4675f', 'From its first transaction to its last'),
  data: term('Data', '#f2a444', 'Waiting for the data, up to the last write'),
  control: term('Branch or barrier', '#bba6e6', "Until the warp's next instruction is decoded"),
};

const LIMITS = {
  warps: 'Places for warps',
  grid: 'The grid',
  groups: 'Places for groups',
  registers: 'Registers',
  group_memory: 'Group memory',
};

const OTHER_KERNEL = term('Another kernel', '#dde2ea', 'A warp of a launch that ran at the same time');

const GROUP_COLOURS = ['#4e79c4', '#f2a444', '#4db87c', '#d6453d', '#8461c9', '#6cc5d3', '#d970b8',
                       '#a3a948', '#8c5a3c', '#4f6178', '#f3dd8a'];
