// heddle_simt_stack under any instructions, operands and reconvergence points, seen through the probe
// of one warp, which may be any.
localparam LANES = $bits(execute_mask);
localparam WARPS = $bits(resident);
localparam PC = $bits(execute_pc);

(* anyconst *) reg [7:0] watched;
wire [7:0] depth = probed_path_depth;
wire controls = execute_control && execute_warp == watched;
wire updating = update_valid && now_warp == watched;

reg fetching_it;  // Fetch has the warp.
reg has_stack;    // It has been started.
reg [7:0] depth_before;
always @(posedge clk) begin
  fetching_it <= !rst && (resumed[watched] || (fetching_it && !controls && !reconverging[watched]));
  has_stack <= !rst && !launched[watched] && (updating || has_stack);
  depth_before <= depth;
end

function [7:0] lanes_in(input [LANES-1:0] mask);
  integer lane;
  lanes_in = 0;
  for (lane = 0; lane < LANES; lane = lane + 1) lanes_in = lanes_in + mask[lane];
endfunction

// Each frame leaves fewer lanes than the one below it.
reg nested;
always @* begin : check_frames
  integer d;
  reg [LANES-1:0] other, outer;
  nested = 1;
  for (d = 0; d < LANES - 1; d = d + 1) begin
    {other, outer} = frames[LANES*watched+d] >> PC;
    if (d < depth && (lanes_in(outer) > LANES - d || lanes_in(other) >= LANES - d)) nested = 0;
  end
end

// The places where a warp can be.
wire [6:0] places = {!launching_none && launching_warp == watched,
                     request_valid && request_warp == watched, updating,
                     done_valid && done_warp == watched, to_pop[watched], at_barrier[watched],
                     fetching_it};

always @* assume (watched < WARPS && probe_warp == watched);
always @* if (started) begin
  assume (!launch_valid || (launching_none && !(launched[watched] && resident[watched])));
  assume (!controls || (fetching_it && execute_mask == probed_path_mask));
  assume (!reconverging[watched] || (fetching_it && !controls));

  if (has_stack) begin
    depth_bound: assert (depth + lanes_in(probed_path_mask) <= LANES);
    no_overflow: assert (!(event_divergent_branches && done_warp == watched) ||
                         depth_before < LANES - 1);
    lemma_nested: assert (nested);
  end
  one_step_at_a_time: assert (at_most_one(places) && (places == 0 || resident[watched]));
  lemma_started: assert (places[3:0] == 0 || has_stack);
  lemma_request: assert (!places[5] || request_step == STEP_START || (has_stack && (
      request_step == STEP_POP ||
      (request_mask == probed_path_mask && (request_step != STEP_BRANCH ||
                                            (request_taken & ~request_mask) == 0)))));

  goes_deep: cover (has_stack && depth == (LANES < 4 ? LANES - 1 : 3));
  pops: cover (updating && now_step == STEP_POP && depth != 0);
end
