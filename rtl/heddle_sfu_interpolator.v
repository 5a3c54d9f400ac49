// Evaluates one of heddle_sfu_table's curves at 0 <= t < 1, as start + d * (slope - d * bend).
// Each multiplier has a stage to itself.
// Latency: 6 cycles, and a new t may enter in each. Hazards: none.
module heddle_sfu_interpolator (
    input  wire        clk,
    input  wire        advance,  // All stages move on together.
    input  wire [2:0]  curve,
    input  wire [23:0] t,
    output reg  [29:0] value     // Signed, in units of 2^-28.
);
  // Suffix n marks what stage n reads.
  wire [29:0] start_2;
  wire [22:0] slope_2;
  wire [16:0] bend_2;
  reg [29:0] start_3, start_4, start_5, start_6;
  reg [22:0] slope_3, slope_4, slope_5, high_6;
  reg [17:0] d_2, d_3, d_4, d_5, low_6;
  reg [16:0] bend_3, sag_4;

  heddle_sfu_table coefficients (
      .clk(clk), .enable(advance), .curve(curve), .segment(t[23:18]),
      .start(start_2), .slope(slope_2), .bend(bend_2));

  always @(posedge clk) if (advance) d_2 <= t[17:0];

  // A block RAM's output comes too late in the cycle to be multiplied.
  always @(posedge clk) if (advance) begin
    start_3 <= start_2;
    slope_3 <= slope_2;
    bend_3 <= bend_2;
    d_3 <= d_2;
  end

  always @(posedge clk) if (advance) begin : stage_3
    reg [16:0] sag;
    reg [17:0] unused_fraction;
    {sag, unused_fraction} = d_3 * bend_3;
    sag_4 <= sag;
    start_4 <= start_3;
    slope_4 <= slope_3;
    d_4 <= d_3;
  end

  always @(posedge clk) if (advance) begin
    slope_5 <= slope_4 - {6'd0, sag_4};
    start_5 <= start_4;
    d_5 <= d_4;
  end

  // The slope is too wide for one 18 x 18 multiplier.
  always @(posedge clk) if (advance) begin : stage_5
    reg [17:0] low, unused_fraction;
    {low, unused_fraction} = d_5 * slope_5[17:0];
    low_6 <= low;
    high_6 <= d_5 * slope_5[22:18];
    start_6 <= start_5;
  end

  always @(posedge clk) if (advance) value <= start_6 + {7'd0, high_6 + {5'd0, low_6}};
endmodule
