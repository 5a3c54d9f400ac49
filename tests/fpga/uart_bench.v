// Sends bytes back to back, at the dividers of real boards and with the two ends' rates 3%
// apart. Prints a line for each pair of rates at which all arrive.
module uart_bench;
  localparam [39:0] SENDERS = {8'd25, 8'd64, 8'd75, 8'd32, 8'd34};
  localparam [39:0] RECEIVERS = {8'd25, 8'd64, 8'd75, 8'd33, 8'd33};

  reg clk = 0, rst = 1;
  always #1 clk = !clk;
  initial #4 rst = 0;
  initial #25000 $finish;

  genvar i;
  for (i = 0; i < 5; i = i + 1) begin : each
    integer sent = 0, received = 0;
    wire line, ready, valid;
    wire [7:0] data;
    heddle_uart_tx #(SENDERS[8*i+:8]) tx (clk, rst, 1'b1, sent[7:0] * 8'd85, ready, line);
    heddle_uart_rx #(RECEIVERS[8*i+:8]) rx (clk, rst, line, valid, data);
    always @(posedge clk) begin
      if (!rst && ready) sent <= sent + 1;
      if (valid && data === received[7:0] * 8'd85) received <= received + 1;
    end
    initial wait (received == 16) $display("all arrived");
  end
endmodule
