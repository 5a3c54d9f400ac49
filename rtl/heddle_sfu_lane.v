// One lane of the special function unit: division, roots, conversions, bit counts and the native
// functions.
//
//   heddle_sfu_unpack -+- (nothing more) ----------+- gather - heddle_round
//                      +- heddle_sfu_divider ------+
//                      +- heddle_sfu_interpolator -+
//
// Beside the middle step, this module works out the result's sign, scale and special cases.
//
//                      latency   cycles per operand
//   integer div, rem     26        18
//   float div            23        15
//   sqrt                 22        14
//   native functions     14         1
//   all others            9         1
//
// Timing does not depend on data. Hazard: `control` and `ftz` must hold from an instruction's first
// in_valid to its last out_valid.
module heddle_sfu_lane #(
    parameter FLOAT  = 1,
    parameter NATIVE = 1
) (
    input  wire        clk,
    input  wire        rst,
    input  wire        in_valid,
    output reg         in_ready,
    input  wire [22:0] control,  // What to do; see below.
    input  wire        ftz,
    input  wire [31:0] a,
    input  wire [31:0] b,
    output reg         out_valid,
    output wire [31:0] result
);
  localparam HAS_FLOAT = FLOAT != 0, HAS_NATIVE = FLOAT != 0 && NATIVE != 0;

  // The bits of `control`. The instruction table names them.
  wire float_source  = HAS_FLOAT && control[0];
  wire float_result  = HAS_FLOAT && control[1];
  wire is_signed     = control[2];                 // The integer source or result is.
  wire normalise     = HAS_FLOAT && control[3];
  wire iterate       = control[4];                 // Use the divider.
  wire divide        = control[5];
  wire want_rest     = control[6];                 // The remainder, not the quotient.
  wire root          = HAS_FLOAT && control[7];
  wire native        = HAS_NATIVE && control[8];   // Use the interpolator.
  wire falling       = HAS_NATIVE && control[9];   // The curve holds -2 times the function.
  wire exponential   = HAS_NATIVE && control[10];
  wire logarithm     = HAS_NATIVE && control[11];
  wire circular      = HAS_NATIVE && control[12];  // Sine or cosine.
  wire cosine        = HAS_NATIVE && control[13];
  wire round_nearest = HAS_FLOAT && control[14];   // To an integer; toward 0 if none is set.
  wire round_up      = HAS_FLOAT && control[15];
  wire round_down    = HAS_FLOAT && control[16];
  wire count_ones    = control[17];
  wire count_zeros   = control[18];
  wire reverse       = control[19];
  wire [2:0] curve   = control[22:20];             // A root's odd exponent takes the next curve.

  // ---- Pacing. A divisor follows its dividend through the same stages, a cycle behind.
  wire take = in_valid && in_ready;
  reg [31:0] held_b;
  reg [4:0] pause;
  reg [5:2] first_at;    // Operand a is in this stage.
  reg [5:1] divisor_at;  // Operand b is.
  reg [11:6] later_at;   // The operand is in this stage, on a path without the divider.
  reg [2:0] rounding;
  wire divided;
  wire gather = iterate ? divided : native ? later_at[11] : later_at[6];

  always @(posedge clk) begin
    if (take) held_b <= b;
    if (rst) begin
      {first_at, divisor_at, later_at, rounding, out_valid, pause} <= 24'd0;
      in_ready <= 1'b1;
    end else begin
      out_valid <= rounding[2];
      rounding <= {rounding[1:0], gather};
      later_at <= {later_at[10:7], later_at[6] && native, first_at[5] && !iterate};
      first_at <= {first_at[4:2], take};
      divisor_at <= {divisor_at[4:1], take && divide};
      if (take && iterate) begin
        in_ready <= 1'b0;
        pause <= root ? 5'd13 : float_source ? 5'd14 : 5'd17;
      end else if (!in_ready) begin
        in_ready <= pause == 5'd1;
        pause <= pause - 5'd1;
      end
    end
  end

  // ---- Stages 1 to 4.
  wire [56:0] fixed;
  wire [9:0] exponent;
  wire sign, zero, infinite, nan, lower_half;

  heddle_sfu_unpack unpack (
      .clk(clk), .advance(take || first_at != 4'd0 || divisor_at != 5'd0),
      .float_source(float_source), .float_result(float_result), .is_signed(is_signed),
      .normalise(normalise), .exponential(exponential), .circular(circular), .cosine(cosine),
      .round_nearest(round_nearest), .round_up(round_up), .round_down(round_down),
      .count_ones(count_ones), .count_zeros(count_zeros), .reverse(reverse), .ftz(ftz),
      .operand(divisor_at[1] ? held_b : a), .fixed(fixed), .exponent(exponent),
      .sign(sign), .zero(zero), .infinite(infinite), .nan(nan), .lower_half(lower_half));

  // ---- From stage 5: the result's digits.
  wire [31:0] quotient, remainder;
  wire [29:0] interpolated;
  wire odd = root && exponent[0];
  wire interpolating = native && (first_at[5] || later_at != 6'd0);
  wire unused_sticky = fixed[0];

  heddle_sfu_divider divider (
      .clk(clk), .rst(rst), .floats(float_source), .root(root),
      .load_first(first_at[5] && iterate), .load_divisor(divisor_at[5]),
      .whole(fixed[56:25]), .significand(fixed[25:2]), .doubled(odd),
      .done(divided), .quotient(quotient), .remainder(remainder));

  heddle_sfu_interpolator interpolator (
      .clk(clk), .advance(interpolating), .curve(curve | {2'd0, odd}), .t(fixed[24:1]),
      .value(interpolated));

  // ---- Stage 5: the rest of the result, which is its digits times 2^scale.
  // The bits of a description are named below; heddle_round explains the last four.
  reg [31:0] whole_6;
  reg [14:0] description_6;
  reg [14:0] description_7, description_8, description_9, description_10, description_11;

  always @(posedge clk) if (first_at[5] || divisor_at[5]) begin : describe
    reg [9:0] scale;
    reg is_zero, is_nan, is_infinite, exact_sign, negative;
    {scale, is_zero, is_nan, is_infinite, exact_sign, negative} = description_6;

    if (divisor_at[5]) begin
      // The description so far is the dividend's.
      scale = scale - exponent;
      is_nan = is_nan || nan || (is_zero && zero) || (is_infinite && infinite);
      is_zero = is_zero || infinite;
      is_infinite = is_infinite || zero;
      if (!want_rest) negative = (negative != sign) && (float_source || !zero);
      exact_sign = negative;
    end else begin
      {scale, is_zero, is_nan, is_infinite} = {exponent, zero, nan, infinite};
      {exact_sign, negative} = {sign, sign};
      if (root || logarithm) is_nan = nan || (sign && !zero);
      if (root) scale = {exponent[9], exponent[9:1]};
      if (exponential) begin
        scale = fixed[34:25];
        {is_zero, is_infinite} = {infinite && sign, infinite && !sign};
        {exact_sign, negative} = 2'b00;
      end else if (falling) begin
        {is_zero, is_infinite} = {infinite, zero};
      end else if (logarithm) begin
        {is_zero, is_infinite, exact_sign} = {1'b0, infinite || zero, zero};
      end else if (circular) begin
        {is_zero, is_nan} = {1'b0, infinite};
        exact_sign = sign && !cosine;
        negative = exact_sign != lower_half;
      end
      if (falling) {scale, negative} = ~{scale, negative};  // ~scale is -scale - 1.
    end
    description_6 <= {scale, is_zero, is_nan, is_infinite, exact_sign, negative};
    whole_6 <= fixed[56:25];
  end

  always @(posedge clk) if (interpolating) begin
    description_11 <= description_10;
    description_10 <= description_9;
    description_9 <= description_8;
    description_8 <= description_7;
    description_7 <= description_6;
  end

  // ---- Gather digits and description. Integers have their units at bit 3, the others at bit 28.
  reg [59:0] sum;
  reg [8:0] headroom;
  reg [4:0] flags;

  always @(posedge clk) if (gather) begin : gathering
    reg [9:0] scale, room;
    reg is_zero, is_nan, is_infinite, exact_sign, negative, negate;
    reg [31:0] whole;
    {scale, is_zero, is_nan, is_infinite, exact_sign, negative} =
        native ? description_11 : description_6;

    if (native) begin
      if (logarithm) sum <= {{22{scale[9]}}, scale, interpolated[27:0]};
      else sum <= {{30{interpolated[29]}}, interpolated};
      if (logarithm || circular) scale = 10'd0;
    end else if (iterate) begin
      negate = is_signed && negative;
      whole = ((want_rest ? remainder : quotient) ^ {32{negate}}) + {31'd0, negate};
      sum <= {25'd0, whole, 2'd0, float_result && remainder[27:0] != 28'd0};
    end else begin
      if (float_result || !float_source) whole = whole_6;
      else if (is_nan || (negative && !is_signed)) whole = 32'd0;
      else if (is_infinite) whole = {negative || !is_signed, {31{!negative}}};
      else whole = whole_6;
      sum <= {25'd0, whole, 3'd0};
    end

    // Without headroom, any digits are too small to round to more than 0.
    room = scale + (native || iterate ? 10'd156 : 10'd181);
    headroom <= is_zero || room[9] ? 9'd0 : room[8:0];
    flags <= {ftz, is_nan, is_infinite, exact_sign, negative};
  end

  heddle_round round (
      .clk(clk), .valid(rounding[0]), .floating(float_result), .sum(sum), .headroom(headroom),
      .flags(flags), .result(result));
endmodule
