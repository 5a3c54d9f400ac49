// Stage 1 of an SP lane: rewrites the instruction as x * y + z.
//
//   add, sub, mov   a * 1 + b            shl            a * 2^b
//   and, or, xor    a * 0 + (a op b)     shr            high half of a * 2^(32 - b)
//   cmp             a * 0 + (0 or 1)     min, max       a * 1 + 0, or a * 0 + b
//
// For floats x, y and z are the significands, and the exponents say where z lies beside the
// product. Latency: 1 cycle. Hazards: none.
module heddle_sp_prepare #(
    parameter FLOAT = 1
) (
    input  wire        clk,
    input  wire        enable,
    input  wire [19:0] control,
    input  wire        ftz,
    input  wire [31:0] a,
    input  wire [31:0] b,
    input  wire [31:0] c,
    output reg  [32:0] x,           // Signed.
    output reg  [33:0] y,           // Signed.
    output reg  [31:0] z,
    output reg         high,        // Use the product shifted right by 32.
    output reg         subtract,
    output reg  [8:0]  distance,    // How far to shift z right; see heddle_sp_multiply_add.
    output reg  [7:0]  z_exponent,
    output reg  [3:0]  flags        // See heddle_round.
);
  // The bits of `control`. BITWISE is two bits wide, and RELATIONS four.
  localparam FLOATING = 0, SIGNED = 1, HIGH_HALF = 2, SUBTRACT = 3, TIMES_B = 4, TIMES_ONE = 5,
             SHIFT_LEFT = 6, SHIFT_RIGHT = 7, PLUS_B = 8, PLUS_C = 9, BITWISE = 10, MOVE_IF = 12,
             COMPARE = 13, CHOOSE = 14, FLOAT_ORDER = 15, RELATIONS = 16;
  localparam [3:0] LESS = 4'b0001, EQUAL = 4'b0010, GREATER = 4'b0100, UNORDERED = 4'b1000;
  localparam [31:0] ONE = 32'h3F800000, CANONICAL_NAN = 32'h7FC00000;

  function is_zero(input [30:0] f);
    is_zero = f[30:23] == 8'd0 && (ftz || f[22:0] == 23'd0);
  endfunction

  function is_nan(input [30:0] f);
    is_nan = f[30:23] == 8'hFF && f[22:0] != 23'd0;
  endfunction

  // Subnormals have the same scale as the smallest normal numbers.
  function [7:0] exponent_of(input [7:0] field);
    exponent_of = field | {7'd0, field == 8'd0};
  endfunction

  always @(posedge clk) if (enable) begin : stage_1
    reg floating, times_b, times_one, plus_b, plus_c;
    reg [5:0] power;
    reg [31:0] constant, bitwise, addend;
    reg [33:0] factor;

    floating = FLOAT != 0 && control[FLOATING];
    times_b = control[TIMES_B];
    times_one = control[TIMES_ONE];
    plus_b = control[PLUS_B];
    plus_c = control[PLUS_C];
    constant = 32'd0;

    if (control[MOVE_IF]) begin
      plus_b = a != 32'd0;
      plus_c = !plus_b;
    end

    if (control[COMPARE] || control[CHOOSE]) begin : order
      reg floats, holds;
      reg [3:0] relation;
      floats = FLOAT != 0 && control[FLOAT_ORDER];

      // Floats order as sign and magnitude, which puts -0 below +0 as min and max want.
      if (a[31] != b[31]) relation = a[31] == (control[SIGNED] || floats) ? LESS : GREATER;
      else if (a[30:0] == b[30:0]) relation = EQUAL;
      else relation = (a[30:0] < b[30:0]) != (floats && a[31]) ? LESS : GREATER;
      if (floats) begin
        if (is_nan(a[30:0]) || is_nan(b[30:0])) relation = UNORDERED;
        else if (control[COMPARE] && is_zero(a[30:0]) && is_zero(b[30:0])) relation = EQUAL;
      end
      holds = (relation & control[RELATIONS+:4]) != 4'd0;

      if (control[COMPARE]) constant = {31'd0, holds};
      else if (!floats) {times_one, plus_b} = {holds, !holds};
      else if (holds || is_nan(b[30:0])) begin
        if (is_nan(a[30:0])) constant = CANONICAL_NAN;
        else if (is_zero(a[30:0])) constant = {a[31], 31'd0};
        else times_one = 1'b1;
      end
      else if (is_zero(b[30:0])) constant = {b[31], 31'd0};
      else plus_b = 1'b1;
    end

    if (floating) begin : exponents
      reg [31:0] f;  // The instruction is a * f + g.
      reg [31:23] g;
      reg product_sign, g_sign, product_zero, product_special, g_special, opposed, nan;
      reg [8:0] product_scale, g_scale;
      reg [9:0] gap;
      f = times_b ? b : ONE;
      product_sign = a[31] ^ f[31];
      g = plus_b ? b[31:23] : plus_c ? c[31:23] : {product_sign, 8'd0};
      g_sign = g[31] ^ control[SUBTRACT];
      opposed = product_sign != g_sign;

      product_zero = is_zero(a[30:0]) || is_zero(f[30:0]);
      if (product_zero) {times_b, times_one} = 2'b00;
      if (ftz && g[30:23] == 8'd0) {plus_b, plus_c} = 2'b00;

      // With a gap of 0, bit 0 of z weighs as much as bit 31 of the product. A larger z takes the
      // product's high half. Past that the product is under a quarter of z's last place, so
      // only its sign and its being there matter, and z stays where it is.
      product_scale = {1'b0, exponent_of(a[30:23])} + {1'b0, exponent_of(f[30:23])};
      g_scale = {1'b0, exponent_of(g[30:23])} + 9'd119;
      gap = {1'b0, product_scale} - {1'b0, g_scale};
      if (product_zero || (gap[9] && gap[8:5] != 4'hF)) distance <= 9'd0;
      else distance <= gap[9] ? {4'd0, gap[4:0]} : gap[8:0];
      high <= gap[9];
      subtract <= opposed;
      z_exponent <= exponent_of(g[30:23]);
      constant[23] = g[30:23] != 8'd0;

      product_special = a[30:23] == 8'hFF || f[30:23] == 8'hFF;
      g_special = g[30:23] == 8'hFF;
      if (product_special || g_special) begin
        nan = is_nan(a[30:0]) || is_nan(f[30:0]) ||
              (g_special && (control[PLUS_B] ? b[22:0] != 23'd0 : c[22:0] != 23'd0)) ||
              (product_special && (product_zero || (g_special && opposed)));
        flags <= {nan, 1'b1, g_special ? g_sign : product_sign, product_sign};
      end else flags <= {2'b00, product_sign && g_sign, product_sign};
    end else begin
      high <= control[HIGH_HALF];
      subtract <= control[SUBTRACT];
    end

    case (control[BITWISE+:2])
      2'd0: bitwise = b;
      2'd1: bitwise = b & a;
      2'd2: bitwise = b | a;
      2'd3: bitwise = b ^ a;
    endcase
    addend = (plus_b ? bitwise : 32'd0) | (plus_c ? c : 32'd0);
    factor = times_b ? {{2{control[SIGNED] && b[31]}}, b} : 34'd0;

    if (floating) begin
      x <= {9'd0, a[30:23] != 8'd0, a[22:0]};
      y <= {10'd0, times_one || (times_b && b[30:23] != 8'd0), factor[22:0]};
      z <= {addend[31:24], constant[23], addend[22:0]};
    end else begin
      if (control[SHIFT_LEFT] || control[SHIFT_RIGHT]) begin
        power = control[SHIFT_LEFT] ? {1'b0, b[4:0]} : 6'd32 - {1'b0, b[4:0]};
        factor = factor | {1'b0, power[5], {31'd0, !power[5]} << power[4:0]};
      end
      x <= {control[SIGNED] && a[31], a};
      y <= factor | {33'd0, times_one};
      z <= addend | constant;
    end
  end
endmodule
