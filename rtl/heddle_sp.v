// The SP unit: integer and floating-point arithmetic on every lane of a warp at once.
// Latency: 6 cycles, and a new instruction may start in each. Hazards: none; it never stalls.
// A lane that was not active keeps its previous result.
module heddle_sp #(
    parameter LANES = 1,
    parameter FLOAT = 1
) (
    input  wire                clk,
    input  wire                valid,
    input  wire [LANES-1:0]    active,
    input  wire [19:0]         control,  // What to do; see heddle_sp_prepare.
    input  wire                ftz,
    input  wire [32*LANES-1:0] a,
    input  wire [32*LANES-1:0] b,
    input  wire [32*LANES-1:0] c,
    output wire [32*LANES-1:0] result
);
  genvar i;
  generate
    for (i = 0; i < LANES; i = i + 1) begin : lanes
      heddle_sp_lane #(.FLOAT(FLOAT)) lane (
          .clk(clk), .enable(valid && active[i]), .control(control), .ftz(ftz),
          .a(a[32*i+:32]), .b(b[32*i+:32]), .c(c[32*i+:32]), .result(result[32*i+:32]));
    end
  endgenerate
endmodule
