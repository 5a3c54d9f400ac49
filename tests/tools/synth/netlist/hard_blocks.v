// Models of the ECP5's multiplier and block RAM, which Yosys 0.23 has only as black boxes. They
// cover the modes that Yosys picks for Heddle, and stop the simulation in any other.
`define PINS14(p) p``13, p``12, p``11, p``10, p``9, p``8, p``7, p``6, p``5, p``4, p``3, \
    p``2, p``1, p``0
`define PINS18(p) p``17, p``16, p``15, p``14, `PINS14(p)
`define PINS36(p) p``35, p``34, p``33, p``32, p``31, p``30, p``29, p``28, p``27, p``26, \
    p``25, p``24, p``23, p``22, p``21, p``20, p``19, p``18, `PINS18(p)
`define ROWS16(n, z) INITVAL_``n``F z, INITVAL_``n``E z, INITVAL_``n``D z, INITVAL_``n``C z, \
    INITVAL_``n``B z, INITVAL_``n``A z, INITVAL_``n``9 z, INITVAL_``n``8 z, INITVAL_``n``7 z, \
    INITVAL_``n``6 z, INITVAL_``n``5 z, INITVAL_``n``4 z, INITVAL_``n``3 z, INITVAL_``n``2 z, \
    INITVAL_``n``1 z, INITVAL_``n``0 z

// Without its registers, which Yosys does not use.
module MULT18X18D (
    input `PINS18(A), `PINS18(B), `PINS18(C), SIGNEDA, SIGNEDB, SOURCEA, SOURCEB,
    output `PINS36(P)
);
  wire [35:0] a = {{18{SIGNEDA & A17}}, `PINS18(A)};
  wire [35:0] b = {{18{SIGNEDB & B17}}, `PINS18(B)};
  assign {`PINS36(P)} = a * b;
endmodule

// 2,048 bytes of 9 bits. Port A writes and port B reads, 9, 18 or 36 bits at a time; at 36 they
// use the data pins of both. Above 9, the lowest address pins of port A enable its bytes.
module DP16KD (
    input `PINS18(DIA), `PINS14(ADA), CLKA, CEA, OCEA, WEA, RSTA, CSA2, CSA1, CSA0,
    input `PINS18(DIB), `PINS14(ADB), CLKB, CEB, OCEB, WEB, RSTB, CSB2, CSB1, CSB0,
    output `PINS18(DOA), `PINS18(DOB)
);
  parameter DATA_WIDTH_A = 18, DATA_WIDTH_B = 18, REGMODE_A = "NOREG", REGMODE_B = "NOREG";
  parameter RESETMODE = "SYNC", ASYNC_RESET_RELEASE = "SYNC", GSR = "AUTO";
  parameter CSDECODE_A = "0b000", CSDECODE_B = "0b000", CLKAMUX = "CLKA", CLKBMUX = "CLKB";
  parameter WRITEMODE_A = "NORMAL", WRITEMODE_B = "NORMAL";
  parameter [319:0] `ROWS16(0, = 0), `ROWS16(1, = 0), `ROWS16(2, = 0), `ROWS16(3, = 0);
  localparam WRITE_BYTES = DATA_WIDTH_A / 9, READ_BYTES = DATA_WIDTH_B / 9;

  wire [13:0] write_address = {`PINS14(ADA)}, read_address = {`PINS14(ADB)};
  wire [10:0] write_at = write_address[13:3] & -WRITE_BYTES;
  wire [10:0] read_at = read_address[13:3] & -READ_BYTES;
  wire [3:0] selected = WRITE_BYTES == 1 ? 1 : write_address[3:0] & (1 << WRITE_BYTES) - 1;
  wire [3:0] enables = CEA && WEA ? selected : 0;
  wire [35:0] data = {`PINS18(DIB), `PINS18(DIA)};
  reg [20479:0] rows;
  reg [8:0] bytes[0:2047];
  reg [35:0] q = 0;
  assign {`PINS18(DOB), `PINS18(DOA)} = READ_BYTES == 4 ? q : q << 18;

  initial begin
    if (WRITE_BYTES == 0 || READ_BYTES == 0 || REGMODE_B != "NOREG" )
      $fatal(1, "this mode of DP16KD has no model");
    // Each pair of bytes is padded to 20 bits.
    rows = {`ROWS16(3, ), `ROWS16(2, ), `ROWS16(1, ), `ROWS16(0, )};
    for (integer i = 0; i < 2048; i = i + 1) bytes[i] = rows[i/2*20+i%2*9+:9];
  end

  always @(posedge CLKB) begin : read
    reg [10:0] distance;
    if (RSTB && RESETMODE != "SYNC") $fatal(1, "an asynchronous reset of a DP16KD has no model");
    if (WEB) $fatal(1, "writing through port B of a DP16KD has no model");
    for (integer i = 0; i < READ_BYTES; i = i + 1) begin
      // A byte that is read while it is being written is undefined, so it comes out scrambled.
      distance = read_at + i - write_at;
      if (RSTB) q[9*i+:9] <= 0;
      else if (CEB && distance < 4 && enables[distance[1:0]])
        q[9*i+:9] <= bytes[read_at+i] ^ data[9*distance+:9] ^ 9'h155;
      else if (CEB) q[9*i+:9] <= bytes[read_at+i];
    end
  end

  always @(posedge CLKA)
    for (integer i = 0; i < WRITE_BYTES; i = i + 1)
      if (enables[i]) bytes[write_at+i] <= data[9*i+:9];
endmodule
