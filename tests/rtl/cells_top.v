// Every variant of the two cells, in one model. `variant` says which to drive and watch: 0 has
// everything, 1 lacks the native functions and 2 lacks floating point.
module cells_top (
    input  wire        clk,
    input  wire        rst,
    input  wire [1:0]  variant,
    input  wire        ftz,
    input  wire [63:0] a,
    input  wire [63:0] b,
    input  wire [63:0] c,
    input  wire        sp_valid,
    input  wire [1:0]  sp_active,
    input  wire [19:0] sp_control,
    output wire [63:0] sp_result,
    input  wire        sfu_in_valid,
    output wire        sfu_in_ready,
    input  wire [22:0] sfu_control,
    output wire        sfu_out_valid,
    output wire [31:0] sfu_result
);
  wire [63:0] sp_results[0:1];
  wire [31:0] sfu_results[0:2];
  wire [2:0] ready, out_valid;

  genvar i;
  generate
    for (i = 0; i < 2; i = i + 1) begin : sp
      heddle_sp #(.LANES(2), .FLOAT(1 - i)) unit (
          .clk(clk), .valid(sp_valid && variant[1] == i), .active(sp_active), .control(sp_control),
          .ftz(ftz), .a(a), .b(b), .c(c), .result(sp_results[i]));
    end
    for (i = 0; i < 3; i = i + 1) begin : sfu
      heddle_sfu_lane #(.FLOAT(1 - i / 2), .NATIVE(i == 0 ? 1 : 0)) unit (
          .clk(clk), .rst(rst), .in_valid(sfu_in_valid && variant == i), .in_ready(ready[i]),
          .control(sfu_control), .ftz(ftz), .a(a[31:0]), .b(b[31:0]), .out_valid(out_valid[i]),
          .result(sfu_results[i]));
    end
  endgenerate

  assign sp_result = sp_results[variant[1]];
  assign sfu_in_ready = ready[variant];
  assign sfu_out_valid = out_valid[variant];
  assign sfu_result = sfu_results[variant];
endmodule
