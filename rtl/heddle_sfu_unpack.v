// The first four stages of an SFU lane: an operand becomes fixed * 2^exponent, where `fixed` has
// 32 bits before the point and 25 after it, the last of them sticky.
//
// With `normalise` the magnitude lands in [1, 2). Otherwise the point stays where the operand has
// it, which is all that conversions and range reduction need, and the exponent is 0 unless the
// operand reaches 2^32. The last stage rounds to an integer and negates: it takes the magnitude of
// a signed source, and gives a signed result its sign. Bit operations are finished here.
// Latency: 4 cycles, and an operand may enter in each. Hazards: none.
module heddle_sfu_unpack (
    input  wire        clk,
    input  wire        advance,       // All stages move on together.
    input  wire        float_source,  // From here to `ftz`: see heddle_sfu_lane.
    input  wire        float_result,
    input  wire        is_signed,
    input  wire        normalise,
    input  wire        exponential,
    input  wire        circular,
    input  wire        cosine,
    input  wire        round_nearest,
    input  wire        round_up,
    input  wire        round_down,
    input  wire        count_ones,
    input  wire        count_zeros,
    input  wire        reverse,
    input  wire        ftz,
    input  wire [31:0] operand,
    output reg  [56:0] fixed,
    output reg  [9:0]  exponent,      // Signed.
    output reg         sign,
    output reg         zero,
    output reg         infinite,      // Or NaN, or so large that the result overflows.
    output reg         nan,
    output reg         lower_half     // Of the circle, where the sine is negative.
);
  // Suffix n marks what stage n reads. `kind` is {sign, zero, infinite, nan}.
  reg [31:0] value_2, value_3;
  reg [8:0] top_2;  // The exponent of the value's bit 31, plus 127.
  reg [5:0] shift_3;
  reg [56:0] shifted_4;
  reg [9:0] exponent_3, exponent_4;
  reg [3:0] kind_2, kind_3, kind_4;

  function [7:0] reversed(input [7:0] v);
    reversed = {v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]};
  endfunction

  function [2:0] ones_in_4(input [3:0] v);
    ones_in_4 = {&v, !(&v) && ((v[0] && v[1]) || (v[2] && v[3]) || (|v[1:0] && |v[3:2])), ^v};
  endfunction

  function [4:0] ones_in_16(input [15:0] v);
    ones_in_16 = {1'b0, {1'b0, ones_in_4(v[15:12])} + {1'b0, ones_in_4(v[11:8])}} +
                 {1'b0, {1'b0, ones_in_4(v[7:4])} + {1'b0, ones_in_4(v[3:0])}};
  endfunction

  // Of a value that is not 0, and so needs no bit 0.
  function [2:0] zeros_in_8(input [7:1] v);
    zeros_in_8 = v[7] ? 3'd0 : v[6] ? 3'd1 : v[5] ? 3'd2 : v[4] ? 3'd3 :
                 v[3] ? 3'd4 : v[2] ? 3'd5 : v[1] ? 3'd6 : 3'd7;
  endfunction

  function [4:0] leading_zeros(input [31:1] v);
    leading_zeros = v[31:24] != 8'd0 ? {2'd0, zeros_in_8(v[31:25])} :
                    v[23:16] != 8'd0 ? {2'd1, zeros_in_8(v[23:17])} :
                    v[15:8] != 8'd0 ? {2'd2, zeros_in_8(v[15:9])} : {2'd3, zeros_in_8(v[7:1])};
  endfunction

  always @(posedge clk) if (advance) begin
    if (float_source) begin : classify
      reg [7:0] field;
      reg normal, too_large, is_nan;
      field = operand[30:23];
      normal = field != 8'd0;
      is_nan = field == 8'hFF && operand[22:0] != 23'd0;
      if (exponential) too_large = field[7] && (field[6:3] != 4'd0 || &field[2:0]);  // From 2^8.
      else if (float_result) too_large = field == 8'hFF;
      else too_large = field[7] && (field[6:5] != 2'd0 || &{field[4:1], field[0] || is_signed});
      value_2 <= normal || !ftz ? {normal, operand[22:0], 8'd0} : 32'd0;
      // Angles are counted in quarter turns.
      top_2 <= {1'b0, field[7:1], field[0] || !normal} + {7'd0, circular, 1'b0};
      kind_2 <= {operand[31], !normal && (ftz || operand[22:0] == 23'd0), too_large, is_nan};
    end else begin
      value_2 <= !reverse ? operand : {reversed(operand[7:0]), reversed(operand[15:8]),
                                       reversed(operand[23:16]), reversed(operand[31:24])};
      top_2 <= 9'd158;
      kind_2 <= {is_signed && operand[31], operand == 32'd0, 2'b00};
    end
  end

  always @(posedge clk) if (advance) begin : count
    reg [4:0] zeros;
    reg [9:0] excess;
    zeros = 5'd0;
    if (normalise || count_zeros) zeros = leading_zeros(value_2[31:1]);

    if (count_ones)
      value_3 <= {26'd0, {1'b0, ones_in_16(value_2[31:16])} + {1'b0, ones_in_16(value_2[15:0])}};
    else if (count_zeros) value_3 <= kind_2[2] ? 32'hFFFFFFFF : {27'd0, zeros};
    else value_3 <= value_2;

    excess = {1'b0, top_2} - 10'd158;
    if (normalise) begin
      shift_3 <= {1'b0, ~zeros};
      exponent_3 <= excess + {5'd0, ~zeros};
    end else if (excess[9]) begin
      shift_3 <= excess[8:6] != 3'b111 || excess[5:0] == 6'd0 ? 6'd63 : -excess[5:0];
      exponent_3 <= 10'd0;
    end else begin
      shift_3 <= 6'd0;
      exponent_3 <= excess;
    end
    kind_3 <= kind_2;
  end

  always @(posedge clk) if (advance) begin : shift
    reg [62:0] wide;
    wide = {value_3, 31'd0} >> (float_source ? shift_3[4:0] : 5'd0);
    if (float_source && shift_3[5]) shifted_4 <= {32'd0, wide[62:39], wide[38:0] != 39'd0};
    else shifted_4 <= {wide[62:7], wide[6:0] != 7'd0};
    exponent_4 <= exponent_3;
    kind_4 <= kind_3;
  end

  // One adder rounds to an integer, negates, or does both.
  always @(posedge clk) if (advance) begin : round_and_negate
    reg negative, away, negate, mirror;
    negative = kind_4[3];
    if (round_nearest) away = shifted_4[24] && (shifted_4[25] || shifted_4[23:0] != 24'd0);
    else away = (negative ? round_down : round_up) && shifted_4[24:0] != 25'd0;
    negate = is_signed && negative;

    // 2^x is read from a curve of 2^-x, and the sine's second quarter mirrors its first.
    mirror = exponential ? !negative : circular && shifted_4[25] != cosine;
    fixed <= (shifted_4 ^ {57{negate || mirror}}) +
             {31'd0, away != negate, 24'd0, exponential && mirror};
    lower_half <= shifted_4[26] != (cosine && shifted_4[25]);
    exponent <= exponent_4;
    {sign, zero, infinite, nan} <= kind_4;
  end
endmodule
