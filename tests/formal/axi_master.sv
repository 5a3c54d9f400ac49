// heddle_memory_port, against a slave that may do anything.
localparam BUS_BYTES = $bits(m_axi_wstrb);
localparam BEATS = $bits(line_request_strobes) / BUS_BYTES;
localparam BEAT_BITS = $clog2(BEATS), LINE_BITS = $bits(line_request_line);

wire [90:0] read_offer = {m_axi_arvalid, m_axi_arid, m_axi_araddr, m_axi_arlen, m_axi_arsize,
                          m_axi_arburst, m_axi_arlock, m_axi_arcache, m_axi_arprot};
wire [90:0] write_offer = {m_axi_awvalid, m_axi_awid, m_axi_awaddr, m_axi_awlen, m_axi_awsize,
                           m_axi_awburst, m_axi_awlock, m_axi_awcache, m_axi_awprot};
wire [9*BUS_BYTES+1:0] data_offer = {m_axi_wvalid, m_axi_wdata, m_axi_wstrb, m_axi_wlast};
reg [90:0] read_before, write_before;
reg [9*BUS_BYTES+1:0] data_before;
reg read_waits, write_waits, data_waits, had_room;
reg [1:0] took_atomic;
wire takes_atomic = atomic_valid && atomic_ready;
always @(posedge clk) begin
  {read_before, write_before, data_before} <= {read_offer, write_offer, data_offer};
  read_waits <= !rst && m_axi_arvalid && !m_axi_arready;
  write_waits <= !rst && m_axi_awvalid && !m_axi_awready;
  data_waits <= !rst && m_axi_wvalid && !m_axi_wready;
  had_room <= !rst && line_request_ready && !line_request_valid;
  took_atomic <= {took_atomic[0], takes_atomic};
end

function stays_in_page(input [11:0] address, input [7:0] length);
  stays_in_page = (address & (BUS_BYTES - 1)) == 0 && address + (length + 1) * BUS_BYTES <= 4096;
endfunction

// A store runs from the first beat with a strobe to the last.
reg [7:0] first_beat, last_beat;
always @* begin : measure
  integer i;
  {first_beat, last_beat} = 0;
  for (i = 0; i < BEATS; i = i + 1) begin
    if (line_request_strobes[BUS_BYTES*i+:BUS_BYTES] != 0) last_beat = i;
    if (line_request_strobes[BUS_BYTES*(BEATS-1-i)+:BUS_BYTES] != 0) first_beat = BEATS - 1 - i;
  end
end

// The AxLEN of each write that the port has accepted, in a ring that both channels must follow.
reg [BEAT_BITS-1:0] lengths[0:7];
wire atomic_succeeds = atomic_answer_valid && !atomic_answer_failed;
reg [2:0] accepted, addressed, written;
reg [7:0] beats;  // Of the burst that is being written.
always @(posedge clk) begin
  if ((line_request_valid && line_request_write) || atomic_succeeds) begin
    lengths[accepted] <= atomic_succeeds ? 0 : last_beat - first_beat;
    accepted <= accepted + 1;
  end
  if (m_axi_awvalid && m_axi_awready) addressed <= addressed + 1;
  if (m_axi_wvalid && m_axi_wready) begin
    written <= written + m_axi_wlast;
    beats <= m_axi_wlast ? 0 : beats + 1;
  end
  if (rst) {accepted, addressed, written, beats} <= 0;
end

always @* if (started) begin
  assume (!line_request_valid || (had_room && !takes_atomic && took_atomic == 0));
  assume (!code_request_valid || code_request_address[$clog2(`CODE_LINE)-1:0] == 0);
  assume (!packet_request_valid || packet_request_address[5:0] == 0);

  quiet_after_reset: assert (!was_reset || !(m_axi_arvalid || m_axi_awvalid || m_axi_wvalid));
  read_stays: assert (!read_waits || read_offer == read_before);
  write_stays: assert (!write_waits || write_offer == write_before);
  data_stays: assert (!data_waits || data_offer == data_before);
  within_page: assert ((!m_axi_arvalid || stays_in_page(m_axi_araddr, m_axi_arlen)) &&
                       (!m_axi_awvalid || stays_in_page(m_axi_awaddr, m_axi_awlen)));
  burst_length: assert (!m_axi_awvalid ||
                        (addressed != accepted && m_axi_awlen == lengths[addressed]));
  last_beat_marked: assert (!m_axi_wvalid ||
                            (written != accepted && m_axi_wlast == (beats == lengths[written])));

  read_stalls: cover (read_waits && m_axi_arready);
  data_before_address: cover (write_waits && written != addressed && m_axi_awlen != 0);
  atomic_writes: cover (atomic_succeeds);
end

`include "axi_master_lemmas.sv"
