// Turns a two's complement sum into the nearest float, ties to even. The SP and the SFU both end
// with it. An integer result, which lies in sum[34:3], only passes through.
//
// The sum is shifted left by 32, 16, ... 1 places until bit 58 differs from the sign, but by no
// more than `headroom`, which leaves subnormals unnormalised as they should be. A negative sum is
// never negated: its inverse, followed by endless ones, is its magnitude, and rounding adds what
// is missing. Latency: 3 cycles. Hazards: none.
module heddle_round (
    input  wire        clk,
    input  wire [2:0]  enable,    // By step: coarse, fine, pack.
    input  wire [2:0]  floating,  // By step.
    input  wire        ftz,       // For the last step.
    input  wire [59:0] sum,
    input  wire [8:0]  headroom,  // The biased exponent of bit 58, less one.
    input  wire [3:0]  flags,
    output reg  [31:0] result
);
  // The bits of `flags`. SIGN is that of a positive sum, and EXACT_SIGN that of a zero sum or an
  // infinite operand.
  localparam SIGN = 0, EXACT_SIGN = 1, INFINITE = 2, NAN = 3;

  reg [31:0] coarse_integer, fine_integer;

  reg [32:0] coarse;
  reg [8:0] coarse_headroom;
  reg [5:3] coarse_shift;
  reg [3:0] coarse_flags;
  reg coarse_negative, coarse_spare;

  reg [23:0] significand;
  reg [8:0] exponent;  // Less the hidden bit, which is added to it.
  reg increment, sign, zero, infinite, nan;

  // Each shift keeps the bits that later ones could bring into the significand, and ORs the rest
  // into bit 0. `spare` says that the headroom left exceeds all later shifts together.
  always @(posedge clk) if (enable[0]) begin
    if (floating[0]) begin : shift_coarsely
      reg negative, spare, by_32, by_16, by_8;
      reg [58:0] v59;
      reg [40:0] v41;
      negative = sum[59];
      spare = headroom[8:6] != 3'd0;

      by_32 = sum[58:27] == {32{negative}} && (spare || headroom[5]);
      spare = spare || (headroom[5] && !by_32);
      v59 = by_32 ? {sum[26:0], 32'd0} : sum[58:0];

      by_16 = v59[58:43] == {16{negative}} && (spare || headroom[4]);
      spare = spare || (headroom[4] && !by_16);
      v41 = by_16 ? {v59[42:3], v59[2:0] != 3'd0} : {v59[58:19], v59[18:0] != 19'd0};

      by_8 = v41[40:33] == {8{negative}} && (spare || headroom[3]);
      coarse_spare <= spare || (headroom[3] && !by_8);
      coarse <= by_8 ? v41[32:0] : {v41[40:9], v41[8:0] != 9'd0};

      coarse_shift <= {by_32, by_16, by_8};
      coarse_negative <= negative;
      coarse_headroom <= headroom;
      coarse_flags <= flags;
    end else coarse_integer <= sum[34:3];
  end

  always @(posedge clk) if (enable[1]) begin
    if (floating[1]) begin : shift_finely
      reg negative, spare, by_4, by_2, by_1, is_zero;
      reg [28:0] v29;
      reg [26:0] v27;
      reg [25:0] v26;  // The significand, a half and the sticky bit.
      negative = coarse_negative;

      by_4 = coarse[32:29] == {4{negative}} && (coarse_spare || coarse_headroom[2]);
      spare = coarse_spare || (coarse_headroom[2] && !by_4);
      v29 = by_4 ? coarse[28:0] : {coarse[32:5], coarse[4:0] != 5'd0};

      by_2 = v29[28:27] == {2{negative}} && (spare || coarse_headroom[1]);
      spare = spare || (coarse_headroom[1] && !by_2);
      v27 = by_2 ? v29[26:0] : {v29[28:3], v29[2:0] != 3'd0};

      by_1 = v27[26] == negative && (spare || coarse_headroom[0]);
      v26 = by_1 ? v27[25:0] : {v27[26:2], v27[1:0] != 2'd0};

      // Rounding a negative sum down rounds its magnitude up.
      significand <= v26[25:2] ^ {24{negative}};
      increment <= (v26[1] && (v26[0] || v26[2])) != negative;
      exponent <= coarse_headroom - {3'd0, coarse_shift, by_4, by_2, by_1};

      is_zero = coarse == 33'd0 && !negative;
      if (is_zero || coarse_flags[INFINITE]) sign <= coarse_flags[EXACT_SIGN];
      else sign <= coarse_flags[SIGN] != negative;
      zero <= is_zero;
      infinite <= coarse_flags[INFINITE];
      nan <= coarse_flags[NAN];
    end else fine_integer <= coarse_integer;
  end

  always @(posedge clk) if (enable[2]) begin
    if (floating[2]) begin : pack
      reg [31:0] rounded;  // A carry out of the fraction raises the exponent.
      rounded = {exponent, significand[22:0]} + {8'd0, significand[23], 22'd0, increment};
      if (nan) result <= 32'h7FC00000;
      else if (infinite) result <= {sign, 8'hFF, 23'd0};
      else if (zero || (ftz && rounded[31:23] == 9'd0)) result <= {sign, 31'd0};
      else if (rounded[31] || rounded[30:23] == 8'hFF) result <= {sign, 8'hFF, 23'd0};
      else result <= {sign, rounded[30:0]};
    end else result <= fine_integer;
  end
endmodule
