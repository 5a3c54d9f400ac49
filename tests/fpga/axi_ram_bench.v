// Random bursts and host accesses against heddle_axi_ram, with a master that stalls at random.
// Prints each mismatch, and at the end how many beats it checked.
module axi_ram_bench;
  parameter WIDTH = 64, BURSTS = 200;
  localparam BYTES = 4096, STEP = WIDTH / 8, HALF = BYTES / 2;

  reg clk = 0, rst = 1, stalls = 1;
  reg [1:0] awid, arid;
  reg [63:0] awaddr, araddr;
  reg [7:0] arlen, host_wdata;
  reg [WIDTH-1:0] wdata;
  reg [STEP-1:0] wstrb;
  reg [11:0] host_address;
  reg awvalid = 0, wvalid = 0, wlast, bready = 0, arvalid = 0, rready = 0;
  reg host_read = 0, host_write = 0;
  wire awready, wready, bvalid, arready, rlast, rvalid, host_done;
  wire [1:0] bid, bresp, rid, rresp;
  wire [WIDTH-1:0] rdata;
  wire [7:0] host_rdata;

  heddle_axi_ram #(.BYTES(BYTES), .DATA_WIDTH(WIDTH)) ram (
      clk, rst, awid, awaddr, awvalid, awready, wdata, wstrb, wlast, wvalid, wready, bid, bresp,
      bvalid, bready, arid, araddr, arlen, arvalid, arready, rid, rdata, rresp, rlast, rvalid, rready,
      host_read, host_write, host_address, host_wdata, host_done, host_rdata);

  reg [7:0] expected[0:BYTES-1];
  reg [63:0] beat_address[0:8*BURSTS];  // Of each read beat that is owed.
  reg [2:0] beat_id_last[0:8*BURSTS];
  reg [3:0] response[0:BURSTS];
  integer owed, checked, sent = 0, answered = 0, total = 0, gaps = 0, i, k;

  always #1 clk = !clk;

  always @(posedge clk) begin
    {rready, bready} <= stalls ? $random : 2'b11;
    if (!stalls && !rvalid && checked > 0 && checked < owed) gaps = gaps + 1;
    if (rvalid && rready) begin
      if ({rid, rlast} !== beat_id_last[checked]) $display("wrong id or last");
      if (rresp !== (beat_address[checked] < BYTES ? 0 : 3)) $display("wrong rresp");
      for (k = 0; k < STEP && rresp == 0; k = k + 1) begin
        if (rdata[8*k+:8] !== expected[beat_address[checked]+k]) $display("wrong data");
      end
      checked = checked + 1;
      total = total + 1;
    end
    if (bvalid && bready) begin
      if ({bid, bresp} !== response[answered%BURSTS]) $display("wrong response");
      answered = answered + 1;
    end
  end

  // A burst in the given half of the RAM, or now and then at an alias of it.
  function [63:0] pick(input upper, input integer beats);
    begin
      pick = upper * HALF + {$random} % (HALF / STEP - beats + 1) * STEP;
      if ({$random} % 8 == 0) pick[12+{$random}%52] = 1'b1;
    end
  endfunction

  task write_burst(input upper);
    integer beats, beat, n;
    reg [63:0] address;
    reg [1:0] id;
    reg [WIDTH-1:0] data;
    reg [STEP-1:0] strobes;
    begin
      beats = 1 + {$random} % 4;
      address = pick(upper, beats);
      id = $random;
      response[sent%BURSTS] = {id, address < BYTES ? 2'd0 : 2'd3};
      sent = sent + 1;
      {awvalid, awid, awaddr} <= {1'b1, id, address};
      @(posedge clk) while (!awready) @(posedge clk);
      awvalid <= 0;
      for (beat = 0; beat < beats; beat = beat + 1) begin
        for (n = 0; n < STEP; n = n + 1) begin
          {strobes[n], data[8*n+:8]} = $random;
          if (strobes[n] && address < BYTES) expected[address+beat*STEP+n] = data[8*n+:8];
        end
        {wvalid, wlast, wstrb, wdata} <= {1'b1, beat == beats - 1, strobes, data};
        @(posedge clk) while (!wready) @(posedge clk);
        wvalid <= 0;
        if ({$random} % 4 == 0) @(posedge clk);
      end
    end
  endtask

  task read_burst(input upper, input integer beats);
    integer beat;
    reg [63:0] address;
    reg [1:0] id;
    begin
      address = pick(upper, beats);
      id = $random;
      for (beat = 0; beat < beats; beat = beat + 1) begin
        {beat_address[owed], beat_id_last[owed]} = {address + beat * STEP, id, beat == beats - 1};
        owed = owed + 1;
      end
      {arvalid, arid, araddr} <= {1'b1, id, address};
      arlen <= beats - 1;
      @(posedge clk) while (!arready) @(posedge clk);
      arvalid <= 0;
    end
  endtask

  task host(input write, input [11:0] address, input [7:0] data);
    begin
      {host_write, host_read, host_address, host_wdata} <= {write, !write, address, data};
      @(posedge clk) {host_write, host_read} <= 2'b00;
      while (!host_done) @(posedge clk);
      if (write) expected[address] = data;
      else if (host_rdata !== expected[address]) $display("wrong byte for the host");
    end
  endtask

  // Reads one half while it writes the other.
  task round(input upper);
    reg [11:0] address;
    begin
      {owed, checked} = 0;
      fork
        repeat (BURSTS) write_burst(upper);
        repeat (BURSTS) read_burst(!upper, stalls ? 1 + {$random} % 8 : 2);
        repeat (stalls ? BURSTS : 0) begin
          address = !upper * HALF + {$random} % HALF;
          host($random, address, expected[address]);
        end
      join
      wait (checked == owed && answered == sent) repeat (2) @(posedge clk);
    end
  endtask

  initial begin
    repeat (2) @(posedge clk);
    rst <= 0;
    for (i = 0; i < BYTES; i = i + 1) host(1, i, $random);
    round(0);
    round(1);
    stalls = 0;
    round(0);
    $display("%0s beats, %0d gaps without stalls", total > 6 * BURSTS ? "enough" : "few", gaps);
    $finish;
  end

  initial #200000 $finish;
endmodule
