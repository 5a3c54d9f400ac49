// heddle_control_registers, against a master that may do anything.
wire takes_address = s_axil_awvalid && s_axil_awready;
wire takes_data = s_axil_wvalid && s_axil_wready;
wire takes_read = s_axil_arvalid && s_axil_arready;
wire answers_write = s_axil_bvalid && s_axil_bready;
wire answers_read = s_axil_rvalid && s_axil_rready;

reg [2:0] addresses, words, reads;  // Taken, and not yet answered.
reg [2:0] write_delay, read_delay;  // Cycles for which an answer has been due.
reg write_waits, read_waits;
reg [1:0] bresp_before;
reg [33:0] read_before;
reg [9:0] last_address;
reg [31:0] last_word, setting_before;
reg [3:0] last_strobes;

always @(posedge clk) begin
  addresses <= addresses + takes_address - answers_write;
  words <= words + takes_data - answers_write;
  reads <= reads + takes_read - answers_read;
  write_delay <= addresses != 0 && words != 0 && !s_axil_bvalid ? write_delay + 1 : 0;
  read_delay <= reads != 0 && !s_axil_rvalid ? read_delay + !counter_asked : 0;
  write_waits <= s_axil_bvalid && !s_axil_bready;
  read_waits <= s_axil_rvalid && !s_axil_rready;
  {bresp_before, read_before} <= {s_axil_bresp, s_axil_rresp, s_axil_rdata};
  if (takes_address) last_address <= s_axil_awaddr[11:2];
  if (takes_data) {last_word, last_strobes} <= {s_axil_wdata, s_axil_wstrb};
  setting_before <= memory_base_high;
  if (rst) {addresses, words, reads, write_delay, read_delay, write_waits, read_waits} <= 0;
end

wire sets_it = s_axil_bvalid && !write_waits && 4 * last_address == REG_MEMORY_BASE_HIGH;
wire [31:0] strobed = {{8{last_strobes[3]}}, {8{last_strobes[2]}}, {8{last_strobes[1]}}, {8{last_strobes[0]}}};
wire [31:0] setting_after = last_word & strobed | setting_before & ~strobed;

always @* if (started) begin
  quiet_after_reset: assert (!was_reset || !(s_axil_bvalid || s_axil_rvalid));
  response_stays: assert (!write_waits || (s_axil_bvalid && s_axil_bresp == bresp_before));
  data_stays: assert (!read_waits || (s_axil_rvalid && {s_axil_rresp, s_axil_rdata} == read_before));
  answers_only_requests: assert ((!s_axil_bvalid || (addresses != 0 && words != 0)) &&
                                 (!s_axil_rvalid || reads != 0));
  answers_in_time: assert (write_delay <= 1 && read_delay <= 2);
  ready_when_idle: assert ((addresses != 0 || s_axil_awready) && (words != 0 || s_axil_wready) &&
                           (reads != 0 || s_axil_arready));
  // One register stands for all, which share the write port.
  write_lands: assert (was_reset || memory_base_high == (sets_it ? setting_after : setting_before));

  lemma_writes: assert (addresses == has_address + s_axil_bvalid && words == has_data + s_axil_bvalid &&
                        (!has_address || write_address == 4 * last_address) &&
                        (!has_data || {write_data, write_strobes} == {last_word, last_strobes}));
  lemma_reads: assert (reads == !s_axil_arready && (s_axil_rvalid || read_delay == (counter_asked || choosing)) &&
                       reads == probe_valid + counter_asked + choosing + s_axil_rvalid);

  data_comes_first: cover (words == 2 && addresses == 1);
  register_changes: cover (sets_it && setting_after != setting_before);
  read_stalls: cover (read_waits && s_axil_rdata != 0);
end
