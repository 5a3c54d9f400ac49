// Restoring division and square root, two bits a cycle.
//
// A division takes its dividend in one cycle and its divisor in the next. `done` pulses 17 cycles
// after an integer divisor, and 14 after a float divisor or a radicand. Floats come as significands
// in [1, 2) and give a result with 25 bits after the point. Dividing an integer by 0 gives all
// ones, and leaves the dividend as the remainder.
// Hazard: the next operation may start no sooner than the cycle in which `done` is high.
module heddle_sfu_divider (
    input  wire        clk,
    input  wire        rst,
    input  wire        floats,       // Steady until `done`.
    input  wire        root,         // Steady until `done`.
    input  wire        load_first,
    input  wire        load_divisor,
    input  wire [31:0] whole,        // An integer operand.
    input  wire [23:0] significand,  // A float operand.
    input  wire        doubled,      // The radicand is twice the significand.
    output reg         done,
    output reg  [31:0] quotient,     // An integer dividend leaves at the top as this enters.
    output reg  [31:0] remainder
);
  reg [31:0] divisor;  // For a root, twice the root so far.
  reg [12:0] place;    // For a root, one-hot: the pair of bits being found.
  reg [4:0] cycles_left;

  // Puts bit n at bit 2n.
  function [31:0] spread(input [12:0] p);
    spread = {7'd0, p[12], 1'b0, p[11], 1'b0, p[10], 1'b0, p[9], 1'b0, p[8], 1'b0, p[7], 1'b0, p[6],
              1'b0, p[5], 1'b0, p[4], 1'b0, p[3], 1'b0, p[2], 1'b0, p[1], 1'b0, p[0]};
  endfunction

  // The partial remainder is under twice the trial, so 33 bits tell the difference's sign.
  function [32:0] unless_negative(input [32:0] difference, input [31:0] otherwise);
    unless_negative = difference[32] ? {1'b0, otherwise} : {1'b1, difference[31:0]};
  endfunction

  // One step: {whether `trial` fits, what is left}.
  function [32:0] reduce(input [32:0] partial, input [31:0] trial);
    reduce = unless_negative(partial - {1'b0, trial}, partial[31:0]);
  endfunction

  always @(posedge clk) begin
    if (load_first) begin
      quotient <= floats ? 32'd0 : whole;
      if (!floats) remainder <= 32'd0;
      else remainder <= doubled ? {6'd0, significand, 2'd0} : {7'd0, significand, 1'd0};
      divisor <= 32'd0;
      place <= {root, 12'd0};
    end else if (load_divisor) begin
      divisor <= floats ? {6'd0, significand, 2'd0} : whole;
    end else if (cycles_left != 5'd0) begin : two_steps
      reg [32:0] first, second;
      reg [31:0] unit, grown;
      // Setting bit u of a root r adds u * (2r + u) to its square.
      unit = root ? spread(place) : 32'd0;
      first = reduce({remainder, quotient[31]}, divisor | unit << 1);
      grown = first[32] ? divisor | unit << 2 : divisor;
      second = reduce({first[31:0], quotient[30]}, grown | unit);
      divisor <= second[32] ? grown | unit << 1 : grown;
      remainder <= second[31:0];
      quotient <= {quotient[29:0], first[32], second[32]};
      place <= place >> 1;
    end

    done <= !rst && cycles_left == 5'd1;
    if (rst) cycles_left <= 5'd0;
    else if (load_divisor || (load_first && root)) cycles_left <= floats ? 5'd13 : 5'd16;
    else if (cycles_left != 5'd0) cycles_left <= cycles_left - 5'd1;
  end
endmodule
