// The SP unit: integer and floating-point arithmetic on every lane of a warp at once.
//
// Every instruction becomes x * y + z, so that one multiplier and one adder serve them all:
//   stage 1     heddle_sp_prepare       chooses x, y and z
//   stages 2-3  heddle_sp_multiply_add  multiplies, aligns z and adds
//   stages 4-6  heddle_round            normalises and rounds floats; integers only wait
//
// Latency: 6 cycles, and a new instruction may start in each. Hazards: none; it never stalls.
// A lane that was not active keeps its previous result.
module heddle_sp #(
    parameter LANES = 1,
    parameter FLOAT = 1
) (
    input  wire                clk,
    input  wire                valid,
    input  wire [LANES-1:0]    active,
    input  wire [19:0]         control,  // From sp_control() in gen/cells/cells.cpp.
    input  wire                ftz,
    input  wire [32*LANES-1:0] a,
    input  wire [32*LANES-1:0] b,
    input  wire [32*LANES-1:0] c,
    output wire [32*LANES-1:0] result
);
  // What the lanes share. Index or suffix n belongs to the instruction in stage n.
  wire [LANES-1:0] busy_1 = valid ? active : {LANES{1'b0}};
  reg  [LANES-1:0] busy_2, busy_3, busy_4, busy_5, busy_6;
  reg  [6:2] floating_at, ftz_at;
  wire [6:2] floating = FLOAT != 0 ? floating_at : 5'd0;

  always @(posedge clk) begin
    busy_6 <= busy_5;
    busy_5 <= busy_4;
    busy_4 <= busy_3;
    busy_3 <= busy_2;
    busy_2 <= busy_1;
    floating_at <= {floating_at[5:2], control[0]};
    ftz_at <= {ftz_at[5:2], ftz};
  end

  genvar i;
  generate
    for (i = 0; i < LANES; i = i + 1) begin : lane
      wire [32:0] x;
      wire [33:0] y;
      wire [31:0] z;
      wire [59:0] sum;
      wire [8:0] distance, headroom;
      wire [7:0] z_exponent;
      wire [3:0] prepared_flags, sum_flags;
      wire high, subtract;

      heddle_sp_prepare #(.FLOAT(FLOAT)) prepare (
          .clk(clk), .enable(busy_1[i]), .control(control), .ftz(ftz),
          .a(a[32*i+:32]), .b(b[32*i+:32]), .c(c[32*i+:32]),
          .x(x), .y(y), .z(z), .high(high), .subtract(subtract),
          .distance(distance), .z_exponent(z_exponent), .flags(prepared_flags));

      heddle_sp_multiply_add multiply_add (
          .clk(clk), .enable({busy_3[i], busy_2[i]}), .floating(floating[3:2]),
          .x(x), .y(y), .z(z), .high(high), .subtract(subtract),
          .distance(distance), .z_exponent(z_exponent), .flags(prepared_flags),
          .sum(sum), .headroom(headroom), .sum_flags(sum_flags));

      heddle_round round (
          .clk(clk), .enable({busy_6[i], busy_5[i], busy_4[i]}), .floating(floating[6:4]),
          .ftz(ftz_at[6]), .sum(sum), .headroom(headroom), .flags(sum_flags),
          .result(result[32*i+:32]));
    end
  endgenerate
endmodule
