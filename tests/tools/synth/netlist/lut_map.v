// Yosys writes a $lut as one shift, which Verilator builds far faster than an instance.
module LUT4 #(parameter [15:0] INIT = 0) (input A, B, C, D, output Z);
  \$lut #(.WIDTH(4), .LUT(INIT)) _TECHMAP_REPLACE_ (.A({D, C, B, A}), .Y(Z));
endmodule
