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
    output reg         valid,
    output reg         floating,
    output reg  [32:0] x,           // Signed.
    output reg  [33:0] y,           // Signed.
    output reg  [31:0] z,
    output reg         high,        // Use the product shifted right by 32.
    output reg         subtract,
    output reg  [8:0]  distance,    // How far to shift z right; see heddle_sp_multiply_add.
    output reg  [7:0]  z_exponent,
    output reg  [4:0]  flags        // See heddle_round.
);
  // The bits of `control`. The instruction table names them. BITWISE is two bits wide.
  localparam FLOATING = 0, SIGNED = 1, HIGH_HALF = 2, SUBTRACT = 3, TIMES_B = 4, TIMES_ONE = 5,
             SHIFT_LEFT = 6, SHIFT_RIGHT = 7, PLUS_B = 8, PLUS_C = 9, BITWISE = 10, MOVE_IF = 12,
             COMPARE = 13, CHOOSE = 14, FLOAT_ORDER = 15, IF_LESS = 16, IF_EQUAL = 17,
             IF_GREATER = 18, IF_UNORDERED = 19;

  localparam [3:0] LESS = 4'b0001, EQUAL = 4'b0010, GREATER = 4'b0100, UNORDERED = 4'b1000;

  always @(posedge clk) begin : stage_1
    reg is_float, float_order, times_b, times_one, plus_b, plus_c, holds;
    reg a_zero, a_special, a_nan, b_zero, b_special, b_nan;  // Special: infinite or NaN.
    reg product_sign, product_zero, product_special, z_sign, z_special, z_normal, nan;
    reg [3:0] relation;
    reg [5:0] power;
    reg [7:0] y_field, z_field;
    reg [8:0] product_scale, z_scale;
    reg [9:0] gap;
    reg [31:0] constant, bitwise, addend;
    reg [33:0] factor;
    {is_float, float_order, times_b, times_one, plus_b, plus_c, holds} = 0;
    {a_zero, a_special, a_nan, b_zero, b_special, b_nan} = 0;
    {product_sign, product_zero, product_special, z_sign, z_special, z_normal, nan} = 0;
    {relation, power, y_field, z_field, product_scale, z_scale, gap} = 0;
    {constant, bitwise, addend, factor} = 0;

    if (enable) begin
      is_float = FLOAT != 0 && control[FLOATING];
      float_order = FLOAT != 0 && control[FLOAT_ORDER];
      times_b = control[TIMES_B];
      times_one = control[TIMES_ONE];
      plus_b = control[PLUS_B];
      plus_c = control[PLUS_C];

      if (is_float || float_order) begin
        a_zero = a[30:23] == 8'd0 && (ftz || a[22:0] == 23'd0);
        b_zero = b[30:23] == 8'd0 && (ftz || b[22:0] == 23'd0);
        a_special = a[30:23] == 8'hFF;
        b_special = b[30:23] == 8'hFF;
        a_nan = a_special && a[22:0] != 23'd0;
        b_nan = b_special && b[22:0] != 23'd0;
      end

      // ---- Decide what goes into y and z.
      if (is_float) begin
        y_field = times_b ? b[30:23] : 8'd127;
        product_sign = a[31] != (times_b && b[31]);
        product_zero = a_zero || (times_b && b_zero);
        product_special = a_special || (times_b && b_special);
        {z_sign, z_field} = plus_b ? b[31:23] : plus_c ? c[31:23] : {product_sign, 8'd0};
        z_sign = z_sign != control[SUBTRACT];
        z_normal = z_field != 8'd0;
        z_special = z_field == 8'hFF;

        if (product_special || z_special) begin
          nan = a_nan || b_nan || (plus_c && z_special && c[22:0] != 23'd0) ||
                (product_special && (product_zero || (z_special && z_sign != product_sign)));
          flags <= {ftz, nan, 1'b1, z_special ? z_sign : product_sign, product_sign};
        end else flags <= {ftz, 2'b00, product_sign && z_sign, product_sign};

        // Subnormals have the scale of exponent 1. With a gap of 0, bit 0 of z weighs as much as
        // bit 31 of the product. A larger z takes the product's high half. Past that the product
        // is under a quarter of z's last place, so its size no longer matters and z stays put.
        z_field = z_field | {7'd0, !z_normal};
        product_scale = {1'b0, a[30:24], a[23] || a[30:24] == 7'd0} +
                        {1'b0, y_field[7:1], y_field[0] || y_field[7:1] == 7'd0};
        z_scale = {1'b0, z_field} + 9'd119;
        gap = {1'b0, product_scale} - {1'b0, z_scale};
        if (product_zero || (gap[9] && gap[8:5] != 4'hF)) distance <= 9'd0;
        else distance <= gap[9] ? {4'd0, gap[4:0]} : gap[8:0];
        z_exponent <= z_field;

        if (product_zero) {times_b, times_one} = 2'b00;
        if (ftz && !z_normal) {plus_b, plus_c} = 2'b00;
      end else if (control[MOVE_IF]) begin
        plus_b = a != 32'd0;
        plus_c = !plus_b;
      end else if (control[COMPARE] || control[CHOOSE]) begin
        // Floats order as sign and magnitude, which puts -0 below +0 as min and max want.
        if (a_nan || b_nan) relation = UNORDERED;
        else if (control[COMPARE] && a_zero && b_zero) relation = EQUAL;
        else if (a[31] != b[31])
          relation = a[31] == (control[SIGNED] || float_order) ? LESS : GREATER;
        else if (a[30:0] == b[30:0]) relation = EQUAL;
        else relation = (a[30:0] < b[30:0]) != (float_order && a[31]) ? LESS : GREATER;
        holds = (relation & {control[IF_UNORDERED], control[IF_GREATER], control[IF_EQUAL],
                             control[IF_LESS]}) != 4'd0;

        if (control[COMPARE]) constant = {31'd0, holds};
        else if (a_nan && b_nan) constant = 32'h7FC00000;
        else if (holds || b_nan) {times_one, constant[31]} = {!a_zero, a_zero && a[31]};
        else {plus_b, constant[31]} = {!b_zero, b_zero && b[31]};
      end

      // ---- Build the three operands.
      case (control[BITWISE+:2])
        2'd0: bitwise = b;
        2'd1: bitwise = b & a;
        2'd2: bitwise = b | a;
        2'd3: bitwise = b ^ a;
      endcase
      addend = (plus_b ? bitwise : 32'd0) | (plus_c ? c : 32'd0) | constant;
      factor = times_b ? {{2{control[SIGNED] && b[31]}}, b} : 34'd0;

      if (is_float) begin
        x <= {9'd0, a[30:23] != 8'd0, a[22:0]};
        y <= {10'd0, times_one || (times_b && b[30:23] != 8'd0), factor[22:0]};
        z <= {addend[31:24], z_normal, addend[22:0]};
        high <= gap[9];
        subtract <= z_sign != product_sign;
      end else begin
        if (control[SHIFT_LEFT] || control[SHIFT_RIGHT]) begin
          power = control[SHIFT_LEFT] ? {1'b0, b[4:0]} : 6'd32 - {1'b0, b[4:0]};
          factor = factor | {1'b0, power[5], {31'd0, !power[5]} << power[4:0]};
        end
        x <= {control[SIGNED] && a[31], a};
        y <= factor | {33'd0, times_one};
        z <= addend;
        high <= control[HIGH_HALF];
        subtract <= control[SUBTRACT];
      end
      floating <= is_float;
    end
    valid <= enable;
  end
endmodule
