// The top for Radiona's ULX3S. The host speaks through the USB serial port at 1,000,000 baud, and
// the button F1 resets everything but the RAM's contents.
module heddle_ulx3s #(
    parameter CLOCK_MHZ      = 50,    // 25 to 100. The clock is the nearest that the PLL makes.
    parameter AXI_DATA_WIDTH = 32,    // The configuration's axi.data_width.
    parameter RAM_BYTES      = 32768
) (
    input  wire       clk_25mhz,
    input  wire       button_f1,
    input  wire       uart_rx,
    output wire       uart_tx,
    output wire [3:0] leds,
    output wire       wifi_gpio0
);
  function integer divider_for(input integer steps);
    divider_for = (25 * steps + CLOCK_MHZ) / (2 * CLOCK_MHZ);
  endfunction

  function integer hz_of(input integer steps);
    hz_of = 12500000 * steps / divider_for(steps);
  endfunction

  function integer distance(input integer a, input integer b);
    distance = a > b ? a - b : b - a;
  endfunction

  // Of those that are as near, the one that keeps the oscillator closest to `middle`.
  function integer best_steps(input integer middle);
    integer steps, best, error, least;
    begin
      best = middle;
      for (steps = 32; steps <= 64; steps = steps + 1) begin
        error = distance(hz_of(steps), CLOCK_MHZ * 1000000);
        least = distance(hz_of(best), CLOCK_MHZ * 1000000);
        if (error < least || (error == least && distance(steps, middle) < distance(best, middle)))
          best = steps;
      end
      best_steps = best;
    end
  endfunction

  localparam STEPS = best_steps(48);

  wire clk, locked;
  reg [7:0] released = 8'd0;  // Synchronises the lock and the button, and stretches the reset.
  reg rst = 1'b1;

  // If this pin is low, the ESP32 beside the FPGA restarts the board.
  assign wifi_gpio0 = 1'b1;

  always @(posedge clk) begin
    released <= {released[6:0], locked && !button_f1};
    rst <= !(&released[7:2]);
  end

  heddle_ulx3s_pll #(.STEPS(STEPS), .DIVIDER(divider_for(STEPS))) u_pll (
      .clk_25mhz(clk_25mhz), .clk(clk), .locked(locked));

  heddle_system #(
      .CLOCK_HZ(hz_of(STEPS)),
      .BAUD(1000000),
      .AXI_DATA_WIDTH(AXI_DATA_WIDTH),
      .RAM_BYTES(RAM_BYTES)
  ) u_system (
      .clk(clk), .rst(rst), .uart_rx(uart_rx), .uart_tx(uart_tx), .leds(leds));
endmodule
