// Stages 2 and 3 of an SP lane: x * y + z, in a two's complement window of 60 bits.
//
//   bits 57-34  a float's z, before it is shifted right by `distance`
//   bits 50-3   a float's product
//   bits 34-3   an integer's z and result
//   bit 0       sticky: the OR of whatever fell off the right end
//
// A fused multiply-add would need some 77 bits to hold z on either side of the product. But when
// z is much the larger, the product's low bits only affect rounding, so the window takes the
// product shifted right by 32, as mulhi does. Latency: 2 cycles. Hazards: none.
module heddle_sp_multiply_add (
    input  wire        clk,
    input  wire        valid,  // The inputs are heddle_sp_prepare's outputs.
    input  wire        floating,
    input  wire [32:0] x,
    input  wire [33:0] y,
    input  wire [31:0] z,
    input  wire        high,
    input  wire        subtract,
    input  wire [8:0]  distance,
    input  wire [7:0]  z_exponent,
    input  wire [4:0]  flags,
    output reg         sum_valid,  // The outputs are heddle_round's inputs.
    output reg         sum_floating,
    output reg  [59:0] sum,
    output reg  [8:0]  headroom,
    output reg  [4:0]  sum_flags
);
  // What stage 3 reads. Each of the four partial products fits an 18 x 18 multiplier.
  reg [33:0] low_low;
  reg signed [34:0] low_high, high_low;
  reg signed [29:0] high_high;
  reg [59:0] addend;  // Inverted if it is to be subtracted.
  reg valid_3, floating_3, high_3, subtract_3;
  reg [8:0] headroom_3;
  reg [4:0] flags_3;

  always @(posedge clk) begin : stage_2
    reg [5:0] shift;
    reg [59:0] aligned;
    {shift, aligned} = 0;

    if (valid) begin
      low_low <= x[16:0] * y[16:0];
      low_high <= $signed({1'b0, x[16:0]}) * $signed(y[33:17]);
      high_low <= $signed(x[32:17]) * $signed({1'b0, y[16:0]});
      high_high <= $signed(x[32:17]) * $signed(y[33:17]);

      // An integer's low 24 bits take the floats' way, which saves a multiplexer.
      shift = !floating ? 6'd31 : distance[8:6] != 3'd0 ? 6'd63 : distance[5:0];
      aligned = {2'd0, z[23:0], 34'd0} >> shift[4:0];
      if (floating) begin
        if (shift[5]) aligned = {32'd0, aligned[59:33], aligned[32:0] != 33'd0};
        headroom_3 <= {1'b0, z_exponent} + distance;
        flags_3 <= flags;
      end else aligned = aligned | {25'd0, z[31:24], 27'd0};
      addend <= aligned ^ {60{subtract}};
      floating_3 <= floating;
      high_3 <= high;
      subtract_3 <= subtract;
    end
    valid_3 <= valid;
  end

  always @(posedge clk) begin : stage_3
    reg [34:0] middle;
    reg [63:0] product;
    reg [59:0] window;
    {middle, product, window} = 0;

    if (valid_3) begin
      middle = low_high + high_low;
      product = {{high_high, low_low[33:17]} + {{12{middle[34]}}, middle}, low_low[16:0]};
      if (high_3) window = {25'd0, product[63:30], floating_3 && product[29:0] != 30'd0};
      else window = {9'd0, product[47:0], 3'd0};
      sum <= window + addend + {59'd0, subtract_3};
      if (floating_3) begin
        headroom <= headroom_3;
        sum_flags <= flags_3;
      end
      sum_floating <= floating_3;
    end
    sum_valid <= valid_3;
  end
endmodule
