// One lane of the SP unit. Every instruction becomes x * y + z, so that one multiplier and one
// adder serve them all:
//   stage 1     heddle_sp_prepare       chooses x, y and z
//   stages 2-3  heddle_sp_multiply_add  multiplies, aligns z and adds
//   stages 4-6  heddle_round            normalises and rounds floats; integers only wait
// Latency: 6 cycles. Hazards: none.
//
// For fast simulation, the directives below let all lanes share one C++ function. The stages
// therefore call no Verilog function, and zero their temporaries first. See docs/internals/arithmetic.md.
module heddle_sp_lane #(
    parameter FLOAT = 1
) (
    input  wire        clk,
    input  wire        enable  /*verilator public_flat_rd*/,
    input  wire [19:0] control /*verilator public_flat_rd*/,
    input  wire        ftz     /*verilator public_flat_rd*/,
    input  wire [31:0] a       /*verilator public_flat_rd*/,
    input  wire [31:0] b       /*verilator public_flat_rd*/,
    input  wire [31:0] c       /*verilator public_flat_rd*/,
    output wire [31:0] result
);
  /*verilator no_inline_module*/

  wire valid, floating, high, subtract, sum_valid, sum_floating;
  wire [32:0] x;
  wire [33:0] y;
  wire [31:0] z;
  wire [59:0] sum;
  wire [8:0] distance, headroom;
  wire [7:0] z_exponent;
  wire [4:0] flags, sum_flags;

  heddle_sp_prepare #(.FLOAT(FLOAT)) prepare (
      .clk(clk), .enable(enable), .control(control), .ftz(ftz), .a(a), .b(b), .c(c),
      .valid(valid), .floating(floating), .x(x), .y(y), .z(z), .high(high), .subtract(subtract),
      .distance(distance), .z_exponent(z_exponent), .flags(flags));

  heddle_sp_multiply_add multiply_add (
      .clk(clk), .valid(valid), .floating(floating), .x(x), .y(y), .z(z),
      .high(high), .subtract(subtract), .distance(distance), .z_exponent(z_exponent), .flags(flags),
      .sum_valid(sum_valid), .sum_floating(sum_floating), .sum(sum), .headroom(headroom),
      .sum_flags(sum_flags));

  heddle_round round (
      .clk(clk), .valid(sum_valid), .floating(sum_floating), .sum(sum), .headroom(headroom),
      .flags(sum_flags), .result(result));
endmodule
